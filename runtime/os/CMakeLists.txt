target_sources(nativebundle_objects PRIVATE loader_messages.cpp)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|i.86)$")
  target_sources(nativebundle_objects PRIVATE cpu_x86.cpp sha256_pair_x86.cpp)
  # Unoptimised, it would be many times slower than the libcrypto that it relieves.
  set_source_files_properties(sha256_pair_x86.cpp TARGET_DIRECTORY nativebundle_objects
    PROPERTIES COMPILE_OPTIONS "-O2;$<$<BOOL:${NATIVEBUNDLE_SMALL_CODE}>:-Xclang;-O2>")
else()
  target_sources(nativebundle_objects PRIVATE cpu_other.cpp sha256_pair_other.cpp)
endif()

if(WIN32 OR APPLE)
  target_sources(nativebundle_objects PRIVATE no_memory_file.cpp no_library_search.cpp)
endif()
if(WIN32)
  add_subdirectory(windows)
  return()
endif()

target_sources(nativebundle_objects PRIVATE
  posix/directory_lock.cpp posix/file.cpp posix/forks.cpp posix/host.cpp posix/library.cpp
  posix/variables.cpp no_side_by_side.cpp)
if(APPLE)
  add_subdirectory(macos)
else()
  target_sources(nativebundle_objects PRIVATE
    linux/cpu_quota.cpp linux/elf_image.cpp linux/global_scope.cpp linux/host.cpp linux/library.cpp
    linux/memory_file.cpp linux/library_search.cpp linux/stub.cpp)
endif()
