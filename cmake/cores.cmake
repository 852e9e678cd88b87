# The target nativebundle_cores lays out the cores that the JAR and the NuGet package carry.
set(NATIVEBUNDLE_CORES "" CACHE STRING
  "Prebuilt cores for the shims, as a list of <platform>=<file>. Empty: this build's own core.")
set(NATIVEBUNDLE_CORES_DIR "${PROJECT_BINARY_DIR}/share/nativebundle/cores")

if(NATIVEBUNDLE_CORES)
  set(cores "${NATIVEBUNDLE_CORES}")
  list(TRANSFORM cores REPLACE "^[^=]+=" "" OUTPUT_VARIABLE core_files)
else()
  string(REGEX REPLACE "^(x86_64|AMD64)$" "x64" architecture "${CMAKE_SYSTEM_PROCESSOR}")
  string(REGEX REPLACE "^(aarch64|ARM64)$" "arm64" architecture "${architecture}")
  if(WIN32)
    set(os win)
  elseif(APPLE)
    set(os osx)
  else()
    include(CheckSymbolExists)
    check_symbol_exists(__GLIBC__ stdlib.h NATIVEBUNDLE_HAS_GLIBC)
    set(os linux)
    if(NOT NATIVEBUNDLE_HAS_GLIBC)
      set(os linux-musl)
    endif()
  endif()
  set(cores "${os}-${architecture}=$<TARGET_FILE:nativebundle_core>")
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
