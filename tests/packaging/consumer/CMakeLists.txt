# A new project, as a user would write it. The tests copy it out, with examples/calc beside it.
cmake_minimum_required(VERSION 3.25)
project(Consumer C CXX)

if(NATIVEBUNDLE_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(NativeBundle GIT_REPOSITORY "${NATIVEBUNDLE_REPOSITORY}" GIT_TAG main)
  FetchContent_MakeAvailable(NativeBundle)
else()
  find_package(NativeBundle REQUIRED)
endif()

add_subdirectory(calc)
nativebundle_pack(calc_bundle OUTPUT calc.nbundle INPUTS calc)

add_executable(app app.cpp)
target_link_libraries(app PRIVATE NativeBundle::runtime)
nativebundle_embed(app BUNDLE calc_bundle SYMBOL calc_bytes)
