# The Maven and Gradle plug-ins. Each is compiled against its tool's own JARs, and carries nbpack
# and the cores that nativebundle.jar lacks.
set(NATIVEBUNDLE_MAVEN /usr/share/maven CACHE PATH "Maven's folder")
file(GLOB common CONFIGURE_DEPENDS common/org/nativebundle/build/*.java)
set(here "${CMAKE_CURRENT_BINARY_DIR}")
file(CONFIGURE OUTPUT MANIFEST.MF CONTENT "Implementation-Version: ${PROJECT_VERSION}\n")
configure_file(maven/plugin.xml.in maven-resources/META-INF/maven/plugin.xml @ONLY)
configure_file(gradle/org.nativebundle.properties gradle-resources/META-INF/gradle-plugins/org.nativebundle.properties COPYONLY)

# plugin_jars(<tool> <glob of its JARs>...): <tool>.jar, with its sources and Javadoc.
function(plugin_jars tool)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${tool}/*.java)
  file(GLOB_RECURSE resources "${here}/${tool}-resources/*")
  file(GLOB jars ${ARGN})
  if(NOT jars)
    message(FATAL_ERROR "The ${tool} plug-in is compiled against ${ARGN}, which is missing.")
  endif()
  cmake_path(CONVERT "${jars}" TO_NATIVE_PATH_LIST class_path)
  add_custom_command(OUTPUT ${tool}-sources.jar ${tool}-javadoc.jar
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${tool}-classes ${tool}-javadoc
    COMMAND ${NATIVEBUNDLE_JAVAC} -Xlint:-path,-classfile -proc:none --release 8 -cp "${class_path}"
            -d ${tool}-classes ${common} ${sources}
    COMMAND "${Java_JAVADOC_EXECUTABLE}" -J-XX:TieredStopAtLevel=1 -quiet -notimestamp
            -Xdoclint:all,-missing -cp "${class_path}" -d ${tool}-javadoc ${common} ${sources}
    COMMAND "${Java_JAR_EXECUTABLE}" --create --file ${tool}-javadoc.jar -C ${tool}-javadoc .
    COMMAND "${Java_JAR_EXECUTABLE}" --create --file ${tool}-sources.jar
            -C "${CMAKE_CURRENT_SOURCE_DIR}/common" org -C "${CMAKE_CURRENT_SOURCE_DIR}/${tool}" org
    DEPENDS ${common} ${sources}
    COMMENT "Compiling the ${tool} plug-in"
    VERBATIM)
  set(cores ${tool}-jar/org/nativebundle/build/cores)
  nativebundle_copy_cores(copy_cores ${cores} ${NATIVEBUNDLE_NOT_BUILT_IN})
  add_custom_command(OUTPUT ${tool}.jar
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${tool}-jar
    COMMAND ${CMAKE_COMMAND} -E copy_directory ${tool}-classes ${tool}-resources ${tool}-jar
    COMMAND ${CMAKE_COMMAND} -E copy_directory "${NATIVEBUNDLE_PACKERS_DIR}" ${tool}-jar/org/nativebundle/build
    COMMAND ${copy_cores}
    COMMAND ${CMAKE_COMMAND} -E copy "${NATIVEBUNDLE_CORES_DIR}/index.txt" ${cores}
    COMMAND ${CMAKE_COMMAND} -E copy ${notices} ${tool}-jar/META-INF
    COMMAND "${Java_JAR_EXECUTABLE}" --create --file ${tool}.jar --manifest MANIFEST.MF -C ${tool}-jar .
    DEPENDS ${tool}-sources.jar ${resources} ${notices} nativebundle_packers "${NATIVEBUNDLE_PACKERS_DIR}.stamp"
            nativebundle_cores "${NATIVEBUNDLE_CORES_DIR}/index.txt"
    COMMENT "Building the ${tool} plug-in"
    VERBATIM)
endfunction()

plugin_jars(maven "${NATIVEBUNDLE_MAVEN}/lib/*.jar")
plugin_jars(gradle "${NATIVEBUNDLE_GRADLE}/lib/gradle-*.jar" "${NATIVEBUNDLE_GRADLE}/lib/plugins/gradle-*.jar"
  "${NATIVEBUNDLE_GRADLE}/lib/groovy-[0-9]*.jar" "${NATIVEBUNDLE_GRADLE}/lib/javax.inject*.jar"
  "${NATIVEBUNDLE_GRADLE}/lib/slf4j-api*.jar")

nativebundle_maven_artifact(nativebundle-maven-plugin "NativeBundle Maven Plugin"
  "Packs native libraries, with their dependencies, into a JAR." PACKAGING maven-plugin FROM "${here}/maven")
nativebundle_maven_artifact(nativebundle-gradle-plugin "NativeBundle Gradle Plugin"
  "Packs native libraries, with their dependencies, into a JAR." PACKAGING jar FROM "${here}/gradle")
# Gradle finds a plug-in's ID through this.
nativebundle_maven_artifact(org.nativebundle.gradle.plugin "NativeBundle Gradle Plugin Marker"
  "Leads from the plug-in's ID to its JAR." PACKAGING pom DEPENDENCY nativebundle-gradle-plugin)
