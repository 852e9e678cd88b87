include("${PROJECT_SOURCE_DIR}/bindings/java/tools.cmake")
set(here "${CMAKE_CURRENT_BINARY_DIR}")

nativebundle_java_jar(probe_java OUTPUT "${here}/probe.jar" SOURCES probe)
configure_file(probe/probe-java.in "${PROJECT_BINARY_DIR}/tests/probe-java" @ONLY)
# The same probe on the JAR of scripts/dist, whose core is cross-built, with another C++ library.
block()
  set(NATIVEBUNDLE_JAR "${PROJECT_BINARY_DIR}/dist/share/java/nativebundle.jar")
  configure_file(probe/probe-java.in "${PROJECT_BINARY_DIR}/tests/probe-shipped" @ONLY)
endblock()

set(missing "")
macro(find_test_jar variable name)
  find_file(${variable} ${name}.jar PATHS /usr/share/java /usr/local/share/java NO_DEFAULT_PATH)
  mark_as_advanced(${variable})
  if(NOT ${variable})
    string(APPEND missing " ${name}.jar")
  endif()
endmacro()
find_test_jar(JUNIT_CONSOLE_JAR junit-platform-console-standalone)
find_test_jar(TOMCAT_JAR tomcat10-embed-core)
find_test_jar(TOMCAT_ANNOTATIONS_JAR jakarta-annotation-api)
find_test_jar(Z3_JAR com.microsoft.z3)
find_test_jar(JNA_JAR jna)
if(missing)
  # The product still builds, but its tests do not pass by being absent.
  message(WARNING "The Java tests need${missing}. scripts/test installs them.")
  add_test(NAME java.prerequisites COMMAND sh -c "echo 'missing:${missing}'; exit 1")
  return()
endif()

add_subdirectory(native)
nativebundle_java_jar(java_user OUTPUT "${here}/user.jar" SOURCES user)
nativebundle_java_jar(java_webapp OUTPUT "${here}/webapp.jar" SOURCES webapp RELEASE 11
                      CLASS_PATH "${here}/user.jar" "${TOMCAT_JAR}")
add_dependencies(java_webapp java_user)
nativebundle_java_jar(java_programs OUTPUT "${here}/programs.jar" SOURCES programs
                      CLASS_PATH "${Z3_JAR}" "${JNA_JAR}")
nativebundle_java_jar(java_tests OUTPUT "${here}/tests.jar" SOURCES junit
                      CLASS_PATH "${JUNIT_CONSOLE_JAR}" "${TOMCAT_JAR}")

file(REAL_PATH "${Java_JAVAC_EXECUTABLE}" javac)
file(REAL_PATH "${javac}/../.." jdk)
configure_file(run-junit.in run-junit @ONLY)

# junit_test(<name> <JDK> <label, or ""> <class>...). The classes share one JVM.
function(junit_test name jdk label)
  add_test(NAME java.${name} COMMAND "${here}/run-junit" ${jdk} ${ARGN})
  set_tests_properties(java.${name} PROPERTIES LABELS "${label}" TIMEOUT 900
                       FAIL_REGULAR_EXPRESSION "WARNING in native method;WARNING: JNI")
endfunction()

set(on_every_jdk LoadTest OptionsTest ThreadsTest ClassLoadersTest ResourcesTest BootstrapTest
  MemoryTest)
set(for_wrappers LoadLibraryTest AgentTest DeclarationsTest ShadingTest)
junit_test(api build "" LoadTest OptionsTest ThreadsTest PublicApiTest)
junit_test(bootstrap build "" BootstrapTest HostTest MemoryTest)
junit_test(class_loaders build "" ClassLoadersTest)
junit_test(packaging build "" ResourcesTest ModulesTest JarToolsTest)
junit_test(tomcat build "" TomcatTest)
junit_test(wrappers build "" WrappersTest)
junit_test(load_library build "" ${for_wrappers})
foreach(jdk jdk8 jdk21 jdk25)
  junit_test(${jdk}_load_library ${jdk} slow ${for_wrappers})
endforeach()
junit_test(jdk8 jdk8 slow ${on_every_jdk} JarToolsTest)
junit_test(jdk25 jdk25 slow ${on_every_jdk} JarToolsTest NativeAccessTest)
junit_test(jdk21_memory jdk21 slow MemoryTest)
junit_test(jdk25_tomcat jdk25 slow TomcatTest)
junit_test(build_tools build slow BuildToolsTest)
junit_test(debian_wrappers build slow DebianWrappersTest)
junit_test(ffm jdk25 slow FfmTest)
junit_test(opencv build slow OpenCvTest)
junit_test(gdal build slow GdalTest)

if(NATIVEBUNDLE_EXAMPLES)
  add_test(NAME java.example COMMAND "${PROJECT_BINARY_DIR}/examples/run-java")
  set_tests_properties(java.example PROPERTIES PASS_REGULAR_EXPRESSION "^2 \\+ 3 = 5\ndirectory: /")
endif()
