# Builds all native code under a sanitizer. It needs Clang.
set(NATIVEBUNDLE_SANITIZER "" CACHE STRING "address (with UBSan and the fuzzers), thread, or empty")
if(NATIVEBUNDLE_SANITIZER STREQUAL "address")
  set(checks -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
    # LLVM's libraries have no RTTI, and C functions are called through C++ pointer types.
    -fno-sanitize=vptr,function)
elseif(NATIVEBUNDLE_SANITIZER STREQUAL "thread")
  set(checks -fsanitize=thread)
elseif(NATIVEBUNDLE_SANITIZER)
  message(FATAL_ERROR "NATIVEBUNDLE_SANITIZER must be address or thread")
endif()
if(NATIVEBUNDLE_SANITIZER)
  add_compile_options(${checks} -gline-tables-only -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS)
  add_link_options(${checks})
endif()
