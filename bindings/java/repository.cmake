# share/nativebundle/maven: a Maven repository with all that Maven Central asks for but signatures.
if(CMAKE_SCRIPT_MODE_FILE)
  # Copies FROM to TO, and writes its checksums beside it.
  cmake_path(GET TO PARENT_PATH folder)
  file(MAKE_DIRECTORY "${folder}")
  file(COPY_FILE "${FROM}" "${TO}")
  foreach(hash IN ITEMS MD5 SHA1)
    file(${hash} "${TO}" sum)
    string(TOLOWER ${hash} extension)
    file(WRITE "${TO}.${extension}" "${sum}")
  endforeach()
  return()
endif()

set(NATIVEBUNDLE_MAVEN_REPOSITORY "${PROJECT_BINARY_DIR}/share/nativebundle/maven")
install(DIRECTORY "${NATIVEBUNDLE_MAVEN_REPOSITORY}" DESTINATION share/nativebundle)
add_custom_target(nativebundle_maven_artifacts ALL)

# nativebundle_maven_artifact(<artifact> <name> <description> PACKAGING <kind> [FROM <stem>]
#                             [DEPENDENCY <artifact>] [CLASSIFIERS <classifier>...])
# Writes <artifact>.pom, and adds it with <stem>.jar, its sources, its Javadoc and each
# <stem>-<classifier>.jar.
function(nativebundle_maven_artifact artifact name description)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "PACKAGING;FROM;DEPENDENCY" "CLASSIFIERS")
  set(more "")
  if(NATIVEBUNDLE_URL)
    set(url "${NATIVEBUNDLE_URL_IN_XML}")
    string(APPEND more "
  <url>${url}</url>
  <scm>
    <url>${url}</url>
    <connection>scm:git:${url}</connection>
    <developerConnection>scm:git:${url}</developerConnection>
  </scm>")
  endif()
  if(arg_DEPENDENCY)
    string(APPEND more "
  <dependencies>
    <dependency>
      <groupId>org.nativebundle</groupId>
      <artifactId>${arg_DEPENDENCY}</artifactId>
      <version>${PROJECT_VERSION}</version>
    </dependency>
  </dependencies>")
  endif()
  set(sources "${CMAKE_CURRENT_BINARY_DIR}/${artifact}.pom")
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/pom.xml.in" "${sources}" @ONLY)
  set(endings .pom)
  if(arg_FROM)
    list(TRANSFORM arg_CLASSIFIERS PREPEND "-")
    foreach(classifier IN ITEMS "" -sources -javadoc ${arg_CLASSIFIERS})
      list(APPEND endings ${classifier}.jar)
      list(APPEND sources "${arg_FROM}${classifier}.jar")
    endforeach()
  endif()
  set(stem "${NATIVEBUNDLE_MAVEN_REPOSITORY}/org/nativebundle/${artifact}/${PROJECT_VERSION}/${artifact}-${PROJECT_VERSION}")
  foreach(source ending IN ZIP_LISTS sources endings)
    add_custom_command(OUTPUT "${stem}${ending}"
      COMMAND "${CMAKE_COMMAND}" "-DFROM=${source}" "-DTO=${stem}${ending}" -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
      DEPENDS "${source}"
      VERBATIM)
  endforeach()
  list(TRANSFORM endings PREPEND "${stem}")
  add_custom_target(maven_${artifact} DEPENDS ${endings})
  add_dependencies(nativebundle_maven_artifacts maven_${artifact})
endfunction()
