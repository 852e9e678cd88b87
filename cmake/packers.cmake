# The target nativebundle_packers lays out the nbpack programs that the build tools' plug-ins carry.
set(NATIVEBUNDLE_PACKERS "" CACHE STRING
  "Prebuilt nbpack programs for the plug-ins, as a list of <platform>=<file>. Empty: this build's own.")

block(PROPAGATE NATIVEBUNDLE_PACKERS_DIR)
  set(packers "${NATIVEBUNDLE_PACKERS}")
  list(TRANSFORM packers REPLACE "^[^=]+=" "" OUTPUT_VARIABLE files)
  if(NOT packers AND NATIVEBUNDLE_PACKER)
    string(REPLACE "-musl" "" host "${NATIVEBUNDLE_HOST}")
    set(packers "${host}=$<TARGET_FILE:nbpack>")
    set(files nbpack)
  endif()
  if(packers)
    set(NATIVEBUNDLE_PACKERS_DIR "${PROJECT_BINARY_DIR}/packers")
    set(commands "")
    foreach(packer IN LISTS packers)
      string(REGEX MATCH "^([^=]+)=(.+)$" matched "${packer}")
      set(folder "${NATIVEBUNDLE_PACKERS_DIR}/${CMAKE_MATCH_1}")
      list(APPEND commands COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
                           COMMAND "${CMAKE_COMMAND}" -E copy "${CMAKE_MATCH_2}" "${folder}")
    endforeach()
    add_custom_command(OUTPUT "${NATIVEBUNDLE_PACKERS_DIR}.stamp"
      COMMAND "${CMAKE_COMMAND}" -E rm -rf "${NATIVEBUNDLE_PACKERS_DIR}"
      ${commands}
      COMMAND "${CMAKE_COMMAND}" -E touch "${NATIVEBUNDLE_PACKERS_DIR}.stamp"
      DEPENDS ${files}
      COMMENT "Staging nbpack"
      VERBATIM)
    add_custom_target(nativebundle_packers DEPENDS "${NATIVEBUNDLE_PACKERS_DIR}.stamp")
  endif()
endblock()
