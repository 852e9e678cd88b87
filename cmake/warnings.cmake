# Warnings are errors in our own builds, but never stop a project that only includes us.
option(NATIVEBUNDLE_WERROR "Treat compiler warnings as errors" ${PROJECT_IS_TOP_LEVEL})

function(nativebundle_warnings target)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
    $<$<BOOL:${NATIVEBUNDLE_WERROR}>:-Werror>
    # GCC 12 reports impossible overlaps inside std::string's operator+ (GCC bug 105329).
    $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>)
endfunction()
