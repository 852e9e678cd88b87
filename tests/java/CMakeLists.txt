include("${PROJECT_SOURCE_DIR}/bindings/java/tools.cmake")
set(here "${CMAKE_CURRENT_BINARY_DIR}")

nativebundle_java_jar(probe_java OUTPUT "${here}/probe.jar" SOURCES probe)
configure_file(probe/probe-java.in "${PROJECT_BINARY_DIR}/tests/probe-java" @ONLY)
