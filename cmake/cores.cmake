# The target nativebundle_cores lays out the cores for the JARs and the NuGet packages.
if(CMAKE_SCRIPT_MODE_FILE)
  file(MAKE_DIRECTORY "${TO}")
  file(STRINGS "${FROM}/index.txt" lines)
  foreach(line IN LISTS lines)
    string(REGEX MATCH "^([^ ]+) ([^ ]+)" matched "${line}")
    set(folder "core-${CMAKE_MATCH_1}-${CMAKE_MATCH_2}")
    if(",${PLATFORMS}," MATCHES ",${CMAKE_MATCH_1},")
      file(COPY "${FROM}/${folder}" DESTINATION "${TO}")
    endif()
  endforeach()
  return()
endif()

set(NATIVEBUNDLE_CORES "" CACHE STRING
  "Prebuilt cores for the shims, as a list of <platform>=<file>. Empty: this build's own core.")
set(NATIVEBUNDLE_CORES_DIR "${PROJECT_BINARY_DIR}/share/nativebundle/cores")

# The JAR and the NuGet package have room for these. Any other core goes beside the bundle that needs
# it. packer/write/registries.cpp has the same list.
set(NATIVEBUNDLE_BUILT_IN linux-x64 linux-arm64 linux-musl-x64 osx-arm64 osx-x64 win-x64)

if(NATIVEBUNDLE_CORES)
  set(cores "${NATIVEBUNDLE_CORES}")
  list(TRANSFORM cores REPLACE "^[^=]+=" "" OUTPUT_VARIABLE core_files)
else()
  set(cores "${NATIVEBUNDLE_HOST}=$<TARGET_FILE:nativebundle_core>")
  set(core_files nativebundle_core)
  set(NATIVEBUNDLE_BUILT_IN ${NATIVEBUNDLE_HOST})
endif()
list(TRANSFORM cores REPLACE "=.*" "" OUTPUT_VARIABLE NATIVEBUNDLE_PLATFORMS)
set(NATIVEBUNDLE_NOT_BUILT_IN ${NATIVEBUNDLE_PLATFORMS})
list(REMOVE_ITEM NATIVEBUNDLE_NOT_BUILT_IN ${NATIVEBUNDLE_BUILT_IN})

# nativebundle_copy_cores(<variable> <folder> <platform>...): a command that copies their folders.
function(nativebundle_copy_cores variable folder)
  list(JOIN ARGN "," platforms)
  set(${variable} "${CMAKE_COMMAND}" "-DFROM=${NATIVEBUNDLE_CORES_DIR}" "-DTO=${folder}"
    "-DPLATFORMS=${platforms}" -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}" PARENT_SCOPE)
endfunction()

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
