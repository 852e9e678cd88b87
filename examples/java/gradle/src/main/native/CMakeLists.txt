cmake_minimum_required(VERSION 3.24)
project(circle C)
find_package(JNI REQUIRED OPTIONAL_COMPONENTS JVM)

# nbpack takes this whole folder, so the build needs no platform's file names. The generator
# expression keeps multi-configuration generators from adding a folder of their own.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/lib>")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/lib>")
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_WINDOWS_EXPORT_ALL_SYMBOLS ON)

add_library(geometry SHARED geometry.c)
add_library(circle SHARED circle.c)
target_link_libraries(circle PRIVATE geometry JNI::JNI)
