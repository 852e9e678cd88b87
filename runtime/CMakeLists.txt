# The runtime is linked in two forms: the core for the shims, and the library for C and C++, which
# adds the archive sources. nativebundle_objects is the code that they share, compiled once.
file(GLOB archive_sources CONFIGURE_DEPENDS api/archives.cpp source/folder_source.cpp source/zip_*.cpp)
file(GLOB sources CONFIGURE_DEPENDS
  *.cpp api/*.cpp base/*.cpp choose/*.cpp directory/*.cpp format/*.cpp source/*.cpp unpack/*.cpp)
list(REMOVE_ITEM sources ${archive_sources})
add_library(nativebundle_objects OBJECT ${sources})
add_subdirectory(load)
add_subdirectory(os)
target_link_libraries(nativebundle_objects PRIVATE
  nativebundle_json nativebundle_lz4 nativebundle_sha256 nativebundle_sodium nativebundle_zstd)
target_compile_definitions(nativebundle_objects PRIVATE JSON_NO_IO)

# For the packer and the tests, which use the runtime's inner headers.
add_library(nativebundle_internals INTERFACE)
target_include_directories(nativebundle_internals INTERFACE . "${PROJECT_SOURCE_DIR}/include")

function(nativebundle_runtime_part target)
  nativebundle_warnings(${target})
  target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:nativebundle_internals>)
  target_compile_options(${target} PRIVATE -ffunction-sections -fdata-sections ${NATIVEBUNDLE_SMALL_RUNTIME})
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  if(WIN32)
    target_compile_definitions(${target} PRIVATE "NB_API=__declspec(dllexport)")
    target_link_libraries(${target} PRIVATE advapi32 bcrypt ntdll)
  else()
    # Protected: where a process has several runtimes, each keeps calling its own functions.
    set(visibility $<IF:$<PLATFORM_ID:Darwin>,default,protected>)
    target_compile_definitions(${target} PRIVATE
      "NB_API=__attribute__((visibility(\"${visibility}\")))" _FILE_OFFSET_BITS=64)
  endif()
endfunction()
nativebundle_runtime_part(nativebundle_objects)

# nativebundle_shared_library(<target> <object library>...): it exports only the C ABI and any JNI
# entry points. With static dependencies, it imports only the OS's libraries.
function(nativebundle_shared_library target)
  list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_OBJECTS:\\0>")
  add_library(${target} SHARED ${ARGN})
  nativebundle_runtime_part(${target})
  target_link_libraries(${target} PRIVATE
    nativebundle_lz4 nativebundle_sha256 nativebundle_sodium nativebundle_zstd
    Threads::Threads ${CMAKE_DL_LIBS}
    $<TARGET_NAME_IF_EXISTS:nativebundle_cxx_overrides>)
  if(WIN32)
    set_target_properties(${target} PROPERTIES PREFIX "" IMPORT_PREFIX "" IMPORT_SUFFIX .lib)
  elseif(NOT APPLE)
    set(exports "${CMAKE_CURRENT_SOURCE_DIR}/api/core.map")
    set_target_properties(${target} PROPERTIES LINK_DEPENDS "${exports}")
    target_link_options(${target} PRIVATE
      "LINKER:--version-script=${exports}" LINKER:--gc-sections LINKER:-z,nodelete
      $<$<CONFIG:Release,MinSizeRel>:-s>)
    if(NATIVEBUNDLE_STATIC_DEPENDENCIES AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
      target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc)
    endif()
  endif()
endfunction()

# The core, which the Java and .NET shims carry.
nativebundle_shared_library(nativebundle_core nativebundle_objects)
if(NATIVEBUNDLE_CORE_ONLY AND NOT NATIVEBUNDLE_PACKER)
  return()
endif()

# The runtime for C and C++ programs, which also reads ZIP files and folders.
add_library(nativebundle_archives OBJECT ${archive_sources})
nativebundle_runtime_part(nativebundle_archives)
target_link_libraries(nativebundle_archives PRIVATE nativebundle_zlib)

if(NATIVEBUNDLE_CROSS)
  # A static library would tie its user to this compiler's C++ library.
  nativebundle_shared_library(nativebundle_prebuilt nativebundle_objects nativebundle_archives)
  target_link_libraries(nativebundle_prebuilt PRIVATE nativebundle_zlib)
  set_target_properties(nativebundle_prebuilt PROPERTIES OUTPUT_NAME nativebundle)
endif()

add_library(nativebundle_runtime STATIC
  $<TARGET_OBJECTS:nativebundle_objects> $<TARGET_OBJECTS:nativebundle_archives>)
add_library(NativeBundle::runtime ALIAS nativebundle_runtime)
nativebundle_runtime_part(nativebundle_runtime)
set_target_properties(nativebundle_runtime PROPERTIES OUTPUT_NAME nativebundle EXPORT_NAME runtime)
target_include_directories(nativebundle_runtime PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
# With static dependencies, each of the five is an object file that goes into the library.
target_link_libraries(nativebundle_runtime PRIVATE
  "$<BUILD_INTERFACE:nativebundle_lz4;nativebundle_sha256;nativebundle_sodium;nativebundle_zlib;nativebundle_zstd>"
  ${NATIVEBUNDLE_SHARED_LIBRARIES} Threads::Threads ${CMAKE_DL_LIBS})
