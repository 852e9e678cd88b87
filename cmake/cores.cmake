# The target nativebundle_cores lays out the cores that the JAR and the NuGet package carry.
set(NATIVEBUNDLE_CORES "" CACHE STRING
  "Prebuilt cores for the shims, as a list of <platform>=<file>. Empty: this build's own core.")
set(NATIVEBUNDLE_CORES_DIR "${PROJECT_BINARY_DIR}/share/nativebundle/cores")

if(NATIVEBUNDLE_CORES)
  set(cores "${NATIVEBUNDLE_CORES}")
  list(TRANSFORM cores REPLACE "^[^=]+=" "" OUTPUT_VARIABLE core_files)
else()
  set(cores "${NATIVEBUNDLE_HOST}=$<TARGET_FILE:nativebundle_core>")
  set(core_files nativebundle_core)
endif()

set(stage_cores "${PROJECT_SOURCE_DIR}/cmake/stage_cores.cmake")
add_custom_command(
  OUTPUT "${NATIVEBUNDLE_CORES_DIR}/index.txt"
  COMMAND "${CMAKE_COMMAND}" "-DCORES=${cores}" "-DOUT=${NATIVEBUNDLE_CORES_DIR}" -P "${stage_cores}"
  DEPENDS ${core_files} "${stage_cores}"
  COMMENT "Staging the cores"
  VERBATIM)
add_custom_target(nativebundle_cores DEPENDS "${NATIVEBUNDLE_CORES_DIR}/index.txt")

# `nbpack extract --cache` takes the cores from here.
install(DIRECTORY "${NATIVEBUNDLE_CORES_DIR}" DESTINATION share/nativebundle)
