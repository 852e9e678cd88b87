include(cmake/dotnet.cmake)

set(packages "")
# nuget_package(<ID> <project's folder> <what else it is made from>...)
macro(nuget_package id folder)
  set(package "${NATIVEBUNDLE_NUGET_FEED}/${id}.${PROJECT_VERSION}.nupkg")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/* cmake/*.props)
  add_custom_command(OUTPUT "${package}"
    COMMAND "${CMAKE_COMMAND}" -E rm -rf "${package}" "${NATIVEBUNDLE_DOTNET_DIR}/${id}"
    COMMAND ${NATIVEBUNDLE_DOTNET_COMMAND} pack "${CMAKE_CURRENT_SOURCE_DIR}/${folder}"
      --configuration Release --verbosity quiet --output "${NATIVEBUNDLE_NUGET_FEED}"
      "-p:ArtifactsPath=${NATIVEBUNDLE_DOTNET_DIR}/${id}" -p:RunAnalyzers=false
    DEPENDS ${sources} ${ARGN} "${NATIVEBUNDLE_DOTNET_DIR}/Build.props" NativeBundle/Package/README.md
      "${PROJECT_SOURCE_DIR}/LICENSE" "${PROJECT_SOURCE_DIR}/NOTICES.md"
    COMMENT "Building ${id}.${PROJECT_VERSION}.nupkg"
    VERBATIM)
  list(APPEND packages "${package}")
endmacro()

file(GLOB initializer CONFIGURE_DEPENDS Initializer/*)
nuget_package(NativeBundle NativeBundle ${initializer} nativebundle_cores "${NATIVEBUNDLE_CORES_DIR}/index.txt")
if(NATIVEBUNDLE_PACKERS_DIR)
  nuget_package(NativeBundle.Build Build nativebundle_packers "${NATIVEBUNDLE_PACKERS_DIR}.stamp")
endif()
add_custom_target(nativebundle_nuget ALL DEPENDS ${packages})
install(FILES ${packages} DESTINATION share/nativebundle/nuget)

# For the example and the tests.
add_custom_command(OUTPUT "${NATIVEBUNDLE_DOTNET_DIR}/restored.stamp"
  COMMAND "${CMAKE_COMMAND}" -E rm -rf "${NATIVEBUNDLE_DOTNET_DIR}/packages/nativebundle"
    "${NATIVEBUNDLE_DOTNET_DIR}/packages/nativebundle.build"
  COMMAND ${NATIVEBUNDLE_DOTNET_COMMAND} restore "${CMAKE_CURRENT_SOURCE_DIR}/cmake/Restore.proj"
    --force --verbosity quiet --source "${NATIVEBUNDLE_NUGET_FEED}"
  COMMAND "${CMAKE_COMMAND}" -E touch "${NATIVEBUNDLE_DOTNET_DIR}/restored.stamp"
  DEPENDS nativebundle_nuget ${packages} cmake/Restore.proj
  COMMENT "Restoring our packages from their local feed"
  VERBATIM)
add_custom_target(nativebundle_nuget_restored DEPENDS "${NATIVEBUNDLE_DOTNET_DIR}/restored.stamp")
