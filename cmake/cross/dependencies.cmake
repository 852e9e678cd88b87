# The core's dependencies for a cross build, as scripts/lib/cross_dependencies.sh lays them out.
set(sources "${NATIVEBUNDLE_CROSS}/sources")

function(nativebundle_cross_dependency name headers)
  file(GLOB objects "${NATIVEBUNDLE_CROSS}/${NATIVEBUNDLE_PLATFORM}/lib/${name}/*.o")
  add_library(nativebundle_${name} INTERFACE)
  target_include_directories(nativebundle_${name} SYSTEM INTERFACE "${sources}/${headers}")
  target_link_libraries(nativebundle_${name} INTERFACE ${objects})
endfunction()

nativebundle_cross_dependency(zstd zstd/lib)
nativebundle_cross_dependency(lz4 lz4/lib)
nativebundle_cross_dependency(sha256 openssl/include)
nativebundle_cross_dependency(ed25519 openssl/include)
nativebundle_cross_dependency(json include)

# Linux's JNI headers give the right types on macOS too.
set(JNI_INCLUDE_DIRS "${NATIVEBUNDLE_JDK}/include" "${NATIVEBUNDLE_JDK}/include/linux")
if(WIN32)
  set(JNI_INCLUDE_DIRS "${NATIVEBUNDLE_JDK}/include" "${CMAKE_CURRENT_LIST_DIR}/windows")
endif()
