# nativebundle.jar, with the POM, sources and Javadoc that a Maven repository wants beside it.
include(tools.cmake)
include(repository.cmake)
include(GNUInstallDirs)

set(work "${CMAKE_CURRENT_BINARY_DIR}")
set(out "${PROJECT_BINARY_DIR}/share/java")
set(index "${work}/generated/org/nativebundle/CoreIndex.java")
set(module_info "${CMAKE_CURRENT_SOURCE_DIR}/src/module-info.java")
set(notices "${PROJECT_SOURCE_DIR}/LICENSE" "${PROJECT_SOURCE_DIR}/NOTICES.md")
file(GLOB sources CONFIGURE_DEPENDS src/org/nativebundle/*.java)

configure_file(MANIFEST.MF.in MANIFEST.MF @ONLY)

add_custom_command(
  OUTPUT "${index}"
  COMMAND ${CMAKE_COMMAND} "-DINDEX=${NATIVEBUNDLE_CORES_DIR}/index.txt" "-DOUT=${index}"
          -P "${CMAKE_CURRENT_SOURCE_DIR}/write_core_index.cmake"
  DEPENDS nativebundle_cores "${NATIVEBUNDLE_CORES_DIR}/index.txt" CoreIndex.java.in
  VERBATIM)

# The JAR is not compressed: every start reads the core and these classes, and inflating them would
# cost more than all else that the bootstrap does.
add_custom_command(
  OUTPUT "${NATIVEBUNDLE_JAR}"
  COMMAND ${CMAKE_COMMAND} -E rm -rf jar
  COMMAND ${CMAKE_COMMAND} -E copy_directory "${NATIVEBUNDLE_CORES_DIR}"
          jar/META-INF/nativebundle-core
  COMMAND ${CMAKE_COMMAND} -E rm jar/META-INF/nativebundle-core/index.txt
  COMMAND ${CMAKE_COMMAND} -E copy ${notices} jar/META-INF
  COMMAND ${NATIVEBUNDLE_JAVAC} --release 8 -d jar ${sources} "${index}"
  COMMAND ${NATIVEBUNDLE_JAVAC} --release 9 -d jar --module-version ${PROJECT_VERSION}
          "${module_info}"
  COMMAND "${Java_JAR_EXECUTABLE}" --create --no-compress --file "${NATIVEBUNDLE_JAR}"
          --manifest MANIFEST.MF -C jar .
  DEPENDS ${sources} "${index}" "${module_info}" ${notices} "${work}/MANIFEST.MF"
  COMMENT "Building nativebundle.jar"
  VERBATIM)
add_custom_target(nativebundle_jar ALL DEPENDS "${NATIVEBUNDLE_JAR}")

# The public classes name the index only inside methods, so a change of core rebuilds no Javadoc.
add_custom_command(
  OUTPUT "${out}/nativebundle-javadoc.jar"
  COMMAND ${CMAKE_COMMAND} -E rm -rf javadoc
  COMMAND "${Java_JAVADOC_EXECUTABLE}" -J-XX:TieredStopAtLevel=1 -quiet -notimestamp -Xwerror
          -Xdoclint:all -encoding UTF-8 -d javadoc "${module_info}" ${sources}
  COMMAND "${Java_JAR_EXECUTABLE}" --create --file "${out}/nativebundle-javadoc.jar" -C javadoc .
  DEPENDS ${sources} "${module_info}"
  COMMENT "Building nativebundle-javadoc.jar"
  VERBATIM)
add_custom_command(
  OUTPUT "${out}/nativebundle-sources.jar"
  COMMAND "${Java_JAR_EXECUTABLE}" --create --file "${out}/nativebundle-sources.jar"
          -C "${CMAKE_CURRENT_SOURCE_DIR}/src" . -C generated org/nativebundle/CoreIndex.java
  DEPENDS ${sources} "${index}" "${module_info}"
  COMMENT "Building nativebundle-sources.jar"
  VERBATIM)
nativebundle_maven_artifact(nativebundle NativeBundle
  "Loads native libraries, with their dependencies, from JARs." PACKAGING jar FROM "${out}/nativebundle")
add_dependencies(maven_nativebundle nativebundle_jar)
configure_file("${work}/nativebundle.pom" "${out}/nativebundle.pom" COPYONLY)

set(NATIVEBUNDLE_GRADLE "" CACHE PATH "Gradle's folder. With it, the Maven and Gradle plug-ins are built.")
if(NATIVEBUNDLE_GRADLE AND NATIVEBUNDLE_PACKERS_DIR)
  add_subdirectory(plugins)
endif()

install(FILES "${NATIVEBUNDLE_JAR}" "${out}/nativebundle.pom" "${out}/nativebundle-sources.jar"
              "${out}/nativebundle-javadoc.jar" DESTINATION "${CMAKE_INSTALL_DATADIR}/java")
