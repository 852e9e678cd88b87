# The native tests. A test's doctest suite decides how it runs:
#
#   native                                  once
#   hosts, two users                        against a C++, a Java and a .NET test program
#   concurrent, stress                      also under TSan
#   unsanitized, unsanitized hosts,
#   examples, private libraries             only without sanitizers
#   slow, slow hosts                        only with scripts/test --slow
#   all real libraries                      only with --slow and --platforms
#   native as root, slow as root            only as root
find_package(doctest CONFIG REQUIRED)

add_executable(probe-cpp programs/probe.cpp)
target_link_libraries(probe-cpp PRIVATE NativeBundle::runtime)
add_executable(deny programs/deny.c)
add_executable(c_api_test cpp/c_api_test.c)
target_link_libraries(c_api_test PRIVATE NativeBundle::runtime)
set_target_properties(c_api_test PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)

add_library(c_layout OBJECT release/c_layout.c)
target_link_libraries(c_layout PRIVATE NativeBundle::runtime)

file(GLOB sources CONFIGURE_DEPENDS
  support/*.cpp runtime/*.cpp packer/*.cpp hosts/*.cpp cpp/*.cpp packaging/*.cpp release/*.cpp)
add_executable(native_tests ${sources})
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(native_tests PRIVATE .)
nativebundle_c_libraries(zstd zstd_headers zstd)
target_include_directories(native_tests SYSTEM PRIVATE ${zstd_headers})
target_link_libraries(native_tests PRIVATE nativebundle_packer nativebundle_json ${zstd} doctest::doctest)
target_compile_definitions(native_tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_compile_options(native_tests PRIVATE -O0)  # they wait on processes, and compile sooner so
target_link_options(native_tests PRIVATE LINKER:--gc-sections LINKER:--export-dynamic-symbol=nb_test_hook)
add_dependencies(native_tests nbpack nativebundle_core probe-cpp deny c_api_test)
foreach(target IN ITEMS probe-cpp deny c_api_test c_layout native_tests)
  nativebundle_warnings(${target})
endforeach()

# A response file for the compiler, with all that a program links for the runtime.
list(JOIN NATIVEBUNDLE_SHARED_LIBRARIES " " shared_libraries)
file(GENERATE OUTPUT runtime.rsp CONTENT "\"$<TARGET_FILE:nativebundle_runtime>\" ${shared_libraries}\n")

set(environment
  "NB_TEST_RUNTIME=@${CMAKE_CURRENT_BINARY_DIR}/runtime.rsp"
  "NB_TEST_SOURCE=${PROJECT_SOURCE_DIR}"
  "NB_TEST_BUILD=${PROJECT_BINARY_DIR}"
  "NB_TEST_NBPACK=${PROJECT_BINARY_DIR}/bin/nbpack"
  "NB_TEST_CORE=${PROJECT_BINARY_DIR}/runtime/libnativebundle_core.so"
  "NB_TEST_C_API=${CMAKE_CURRENT_BINARY_DIR}/c_api_test"
  "NB_TEST_DENY=${CMAKE_CURRENT_BINARY_DIR}/deny"
  "NB_TEST_SANITIZER=${NATIVEBUNDLE_SANITIZER}"
  "NB_TEST_STATIC_DEPENDENCIES=$<BOOL:${NATIVEBUNDLE_STATIC_DEPENDENCIES}>")
# Debian puts only some of LLVM's programs on the PATH under names without a version.
execute_process(COMMAND llvm-config --bindir OUTPUT_VARIABLE llvm OUTPUT_STRIP_TRAILING_WHITESPACE)
list(TRANSFORM llvm PREPEND PATH=path_list_append: OUTPUT_VARIABLE with_llvm)
if(NATIVEBUNDLE_SANITIZER)
  # Clang 14's sanitizers cannot cope with the wider address randomisation of newer kernels.
  set(launcher setarch --addr-no-randomize)
  list(APPEND environment "ASAN_OPTIONS=verify_asan_link_order=0:exitcode=99"
                          "UBSAN_OPTIONS=print_stacktrace=1:exitcode=99")
  # With TZ unset, each mktime in libarchive reallocates the zone's name, under a lock inside glibc
  # that TSan cannot see.
  list(APPEND environment TZ=UTC0)
endif()

# A case in any other suite, or in none, would never run.
set(known_suites native concurrent stress "native as root" hosts "two users" unsanitized slow
  "unsanitized hosts" "slow hosts" "all real libraries" "slow as root" examples "private libraries")

# Registers each test case of a doctest suite with CTest, to run against one language's probe.
function(add_suite suite language)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "LABEL" "ENVIRONMENT;PROPERTIES")
  set(settings ${environment} ${arg_ENVIRONMENT}
    "NB_TEST_PROBE=${CMAKE_CURRENT_BINARY_DIR}/probe-${language}")
  foreach(source IN LISTS sources)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${source}")
    file(READ "${source}" text)
    set(current "")
    string(REGEX MATCHALL "\nTEST_(SUITE_BEGIN|CASE)[^\"]*\"[^\"]*\"." heads "${text}")
    foreach(head IN LISTS heads)
      if(NOT head MATCHES "TEST_([A-Z]+)[^\"]*\"([^\",*?]+)\"\\)")
        message(FATAL_ERROR "A test's name must be one string, without , * or ?: ${head}")
      elseif(CMAKE_MATCH_1 STREQUAL "SUITE")
        set(current "${CMAKE_MATCH_2}")
      elseif(NOT current IN_LIST known_suites)
        message(FATAL_ERROR "${source}: the suite \"${current}\" is none of: ${known_suites}")
      elseif(current STREQUAL suite)
        set(name "${language}: ${CMAKE_MATCH_2}")
        add_test(NAME "${name}" COMMAND ${launcher} $<TARGET_FILE:native_tests>
                                        "--test-case=${CMAKE_MATCH_2}")
        set_tests_properties("${name}" PROPERTIES ENVIRONMENT "${settings}" LABELS "${arg_LABEL}"
          ENVIRONMENT_MODIFICATION "${with_llvm}" ${arg_PROPERTIES}
          TIMEOUT 900 SKIP_RETURN_CODE 77 FAIL_REGULAR_EXPRESSION "assertions: +0 ")
      endif()
    endforeach()
  endforeach()
endfunction()

add_suite(native cpp)
add_suite(concurrent cpp LABEL concurrent)
add_suite(stress cpp LABEL concurrent)
add_suite("native as root" cpp ENVIRONMENT NB_TEST_NEEDS_ROOT=1)
# CI leaves out the label "repeats": it runs those cases with another probe or another core.
foreach(language IN ITEMS cpp ${bindings})
  add_suite(hosts ${language} LABEL "$<$<STREQUAL:${language},java>:repeats>")
  add_suite("two users" ${language} ENVIRONMENT NB_TEST_NEEDS_ROOT=1)
endforeach()
foreach(language IN LISTS bindings)
  add_suite(stress ${language} LABEL "slow;repeats")
endforeach()
if(NATIVEBUNDLE_JAVA)
  add_suite(hosts shipped LABEL platforms
    ENVIRONMENT "NB_TEST_NBPACK=${PROJECT_BINARY_DIR}/dist/bin/nbpack")
endif()

if(NOT NATIVEBUNDLE_SANITIZER)
  add_suite(unsanitized cpp)
  add_suite("private libraries" cpp PROPERTIES DISABLED $<NOT:$<BOOL:${NATIVEBUNDLE_STATIC_DEPENDENCIES}>>)
  add_suite(slow cpp LABEL slow)
  foreach(language IN ITEMS cpp ${bindings})
    add_suite("unsanitized hosts" ${language})
    add_suite("slow hosts" ${language} LABEL slow)
  endforeach()
  add_suite("all real libraries" cpp LABEL "slow;platforms")
  add_suite("slow as root" cpp LABEL slow ENVIRONMENT NB_TEST_NEEDS_ROOT=1)
endif()
if(NATIVEBUNDLE_EXAMPLES)
  add_suite(examples cpp)
  # The packaging tests build this in a project of its own. Here it is compiled for the linter.
  add_library(consumer_app OBJECT packaging/consumer/app.cpp)
  target_link_libraries(consumer_app PRIVATE NativeBundle::runtime)
  nativebundle_embed(consumer_app BUNDLE calc_bundle SYMBOL calc_bytes)
endif()

# The fuzzers always compile, so that they are linted. Only the sanitized build links libFuzzer.
foreach(fuzzer IN ITEMS library manifest open)
  if(NATIVEBUNDLE_SANITIZER STREQUAL "address")
    add_executable(fuzz_${fuzzer} fuzz/${fuzzer}.cpp)
    target_link_options(fuzz_${fuzzer} PRIVATE -fsanitize=fuzzer)
    add_test(NAME "fuzz: ${fuzzer}" COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/fuzz/run.sh"
      $<TARGET_FILE:nbpack> $<TARGET_FILE:fuzz_${fuzzer}> "${PROJECT_BINARY_DIR}/fuzz/${fuzzer}"
      -seed=1 -runs=3000)
  else()
    add_library(fuzz_${fuzzer} OBJECT fuzz/${fuzzer}.cpp)
  endif()
  target_link_libraries(fuzz_${fuzzer} PRIVATE nativebundle_packer)
  nativebundle_warnings(fuzz_${fuzzer})
endforeach()
