nativebundle_pack(calc_bundle OUTPUT calc.nbundle INPUTS calc)

add_executable(example_cpp main.cpp)
target_link_libraries(example_cpp PRIVATE NativeBundle::runtime)

add_executable(example_c main.c)
target_link_libraries(example_c PRIVATE NativeBundle::runtime)

add_dependencies(example_cpp calc_bundle)
nativebundle_warnings(example_cpp)
nativebundle_warnings(example_c)

# What scripts/demo runs.
file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/examples/run-cpp"
  CONTENT "#!/bin/sh\ncd \"$(dirname \"$0\")/cpp\" && exec ./example_cpp\n"
  FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
