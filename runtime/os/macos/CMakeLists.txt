target_sources(nativebundle_objects PRIVATE host.cpp library.cpp)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "arm64")
  target_sources(nativebundle_objects PRIVATE cpu_arm.cpp)
endif()
