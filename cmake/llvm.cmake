# nativebundle_llvm: LLVM's Object library, linked statically.
# llvm-config is asked directly, since LLVM's CMake package needs every one of LLVM's tools.
find_program(NATIVEBUNDLE_LLVM_CONFIG NAMES llvm-config-14 llvm-config REQUIRED)
find_library(NATIVEBUNDLE_STATIC_TERMINFO NAMES libtinfo.a libncurses.a REQUIRED)

execute_process(COMMAND "${NATIVEBUNDLE_LLVM_CONFIG}" --includedir
  OUTPUT_VARIABLE llvm_headers OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND "${NATIVEBUNDLE_LLVM_CONFIG}" --link-static --libfiles object demangle
  OUTPUT_VARIABLE llvm_libraries OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
separate_arguments(llvm_libraries)

add_library(nativebundle_llvm INTERFACE)
target_include_directories(nativebundle_llvm SYSTEM INTERFACE "${llvm_headers}")
target_link_libraries(nativebundle_llvm INTERFACE
  ${llvm_libraries} "${NATIVEBUNDLE_STATIC_ZLIB}" "${NATIVEBUNDLE_STATIC_TERMINFO}")
