if(NOT TARGET nativebundle_packer_dependencies)
  include("${PROJECT_SOURCE_DIR}/cmake/packer_dependencies.cmake")
endif()

# All of nbpack but its command line, so that tests can reach the passes.
set(stages report read edit recipe plan credit repair write commands)
list(TRANSFORM stages APPEND "/*.cpp")
file(GLOB sources CONFIGURE_DEPENDS ${stages})
add_library(nativebundle_packer STATIC ${sources})
nativebundle_warnings(nativebundle_packer)
target_compile_definitions(nativebundle_packer PUBLIC "NATIVEBUNDLE_VERSION=\"${PROJECT_VERSION}\"")
target_include_directories(nativebundle_packer PUBLIC .)
target_link_libraries(nativebundle_packer
  PUBLIC NativeBundle::runtime nativebundle_internals
  PRIVATE nativebundle_json nativebundle_packer_dependencies nativebundle_spdlog)

add_executable(nbpack main.cpp)
add_executable(NativeBundle::nbpack ALIAS nbpack)
nativebundle_warnings(nbpack)
target_link_libraries(nbpack PRIVATE nativebundle_packer CLI11::CLI11)
if(NOT APPLE)
  target_link_options(nbpack PRIVATE LINKER:--gc-sections LINKER:--as-needed)
endif()
set_target_properties(nbpack PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

add_subdirectory(host)
