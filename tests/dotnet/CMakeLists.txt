nativebundle_dotnet_project(probe_dotnet Probe/Probe.csproj)
nativebundle_dotnet_launcher("${PROJECT_BINARY_DIR}/tests/probe-dotnet" "${probe_dotnet_DLL}")

# The libraries that the tests pack. None has a run path.
set(native "${CMAKE_CURRENT_BINARY_DIR}/native")
add_custom_target(dotnet_fixtures)
function(dotnet_fixture name file source)
  add_library(dotnet_${name} SHARED "${source}")
  cmake_path(GET file FILENAME file_name)
  cmake_path(GET file PARENT_PATH folder)
  set_target_properties(dotnet_${name} PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME "${file_name}"
    LIBRARY_OUTPUT_DIRECTORY "${native}/${folder}" SKIP_BUILD_RPATH ON)
  add_dependencies(dotnet_fixtures dotnet_${name})
endfunction()

dotnet_fixture(base libbase.so.1 native/base.c)
dotnet_fixture(binding Core.Binding-2.6.so native/binding.c)
dotnet_fixture(text libtext.so native/text.c)
dotnet_fixture(strict_system libstrict_system.so ../java/native/strict_system.c)
target_link_libraries(dotnet_strict_system PRIVATE ${CMAKE_DL_LIBS})
target_link_libraries(dotnet_binding PRIVATE dotnet_base)

# These import nothing, so that changing one field makes a library for another architecture.
function(dotnet_number_fixture number file)
  dotnet_fixture(number_${number} "${file}" native/number.c)
  target_compile_definitions(dotnet_number_${number} PRIVATE NUMBER=${number})
  target_link_options(dotnet_number_${number} PRIVATE -nostdlib)
endfunction()
dotnet_number_fixture(1 libwhich.so)
dotnet_number_fixture(2 system/libwhich.so)
dotnet_number_fixture(3 system/libunbundled.so)
dotnet_number_fixture(4 liblibrary.so)
dotnet_number_fixture(5 changed/liblibrary.so)

find_program(SWIG_EXECUTABLE swig REQUIRED)
set(swig "${NATIVEBUNDLE_DOTNET_DIR}/swig")
add_custom_command(OUTPUT "${swig}/greeter.cpp"
  COMMAND "${CMAKE_COMMAND}" -E make_directory "${swig}"
  COMMAND "${SWIG_EXECUTABLE}" -csharp -c++ -o "${swig}/greeter.cpp" "${CMAKE_CURRENT_SOURCE_DIR}/native/greeter.i"
  DEPENDS native/greeter.i "${PROJECT_SOURCE_DIR}/examples/dotnet/wstring.i"
  VERBATIM)
dotnet_fixture(greeter libGreeter.so "${swig}/greeter.cpp")
set_target_properties(dotnet_greeter PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # not ours to lint
foreach(fixture IN ITEMS base binding text number_1)
  nativebundle_warnings(dotnet_${fixture})
endforeach()

nativebundle_dotnet_project(tests_dotnet Tests/Tests.csproj)
add_dependencies(tests_dotnet dotnet_fixtures probe_dotnet nbpack)

# dotnet_test(<name> <xunit class> [<label>])
function(dotnet_test name class)
  add_test(NAME dotnet.${name}
    COMMAND ${NATIVEBUNDLE_DOTNET_COMMAND} test "${tests_dotnet_DLL}"
      --filter "FullyQualifiedName~Tests.${class}." --logger "console;verbosity=normal"
      -- RunConfiguration.TreatNoTestsAsError=true)
  set(environment
    "TEST_DOTNET=${NATIVEBUNDLE_DOTNET_PROGRAM}"
    "TEST_NBPACK=$<TARGET_FILE:nbpack>"
    "TEST_SOURCE=${PROJECT_SOURCE_DIR}"
    "TEST_BUILD=${PROJECT_BINARY_DIR}"
    "TEST_NATIVE=${native}"
    "TEST_PROBE=${probe_dotnet_DLL}"
    "TEST_NUGET_CACHE=${NATIVEBUNDLE_NUGET_CACHE}")
  set_tests_properties(dotnet.${name} PROPERTIES ENVIRONMENT "${environment}" LABELS "${ARGN}" TIMEOUT 900)
endfunction()

dotnet_test(api ApiTests)
dotnet_test(failures FailureTests)
dotnet_test(item ItemTests)
dotnet_test(app AppTests)
dotnet_test(host HostTests)
dotnet_test(package PackageTests)
dotnet_test(package_assets PackageAssetsTests)
dotnet_test(onnx OnnxTests)
dotnet_test(public_api PublicApiTests)
dotnet_test(publish PublishTests slow)
dotnet_test(parity ParityTests slow)
dotnet_test(wrappers WrapperTests slow)
dotnet_test(tls TlsTests slow)
dotnet_test(dist DistTests platforms)
set_tests_properties(dotnet.dist PROPERTIES FIXTURES_REQUIRED wine)
