if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|i.86)$")
  target_sources(nativebundle_objects PRIVATE cpu_x86.cpp)
elseif(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  target_sources(nativebundle_objects PRIVATE linux/cpu_arm.cpp)
endif()

if(WIN32)
  add_subdirectory(windows)
  return()
endif()

target_sources(nativebundle_objects PRIVATE
  posix/directory_lock.cpp posix/file.cpp posix/host.cpp posix/library.cpp)
if(APPLE)
  add_subdirectory(macos)
else()
  target_sources(nativebundle_objects PRIVATE linux/cpu_quota.cpp linux/host.cpp linux/library.cpp)
endif()
