# NATIVEBUNDLE_HOST: the platform that this build is for, such as linux-x64.
_nativebundle_target_platform(NATIVEBUNDLE_HOST)
if(NATIVEBUNDLE_HOST MATCHES "^linux-")
  include(CheckSymbolExists)
  check_symbol_exists(__GLIBC__ stdlib.h NATIVEBUNDLE_HAS_GLIBC)
  if(NOT NATIVEBUNDLE_HAS_GLIBC)
    string(REPLACE "linux-" "linux-musl-" NATIVEBUNDLE_HOST ${NATIVEBUNDLE_HOST})
  endif()
endif()
