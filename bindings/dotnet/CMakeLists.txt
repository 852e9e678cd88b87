include(cmake/dotnet.cmake)

set(package "${NATIVEBUNDLE_NUGET_FEED}/NativeBundle.${PROJECT_VERSION}.nupkg")
file(GLOB_RECURSE sources CONFIGURE_DEPENDS NativeBundle/*)

add_custom_command(OUTPUT "${package}"
  COMMAND "${CMAKE_COMMAND}" -E rm -rf "${package}" "${NATIVEBUNDLE_DOTNET_DIR}/NativeBundle"
  COMMAND ${NATIVEBUNDLE_DOTNET_COMMAND} pack "${CMAKE_CURRENT_SOURCE_DIR}/NativeBundle"
    --configuration Release --verbosity quiet --output "${NATIVEBUNDLE_NUGET_FEED}"
    "-p:ArtifactsPath=${NATIVEBUNDLE_DOTNET_DIR}/NativeBundle" -p:RunAnalyzers=false
  DEPENDS ${sources} "${NATIVEBUNDLE_DOTNET_DIR}/Build.props"
    "${PROJECT_SOURCE_DIR}/LICENSE" "${PROJECT_SOURCE_DIR}/NOTICES.md"
    nativebundle_cores "${NATIVEBUNDLE_CORES_DIR}/index.txt"
  COMMENT "Building NativeBundle.${PROJECT_VERSION}.nupkg"
  VERBATIM)
add_custom_target(nativebundle_nuget ALL DEPENDS "${package}")
install(FILES "${package}" DESTINATION share/nativebundle/nuget)

# For the example and the tests.
add_custom_command(OUTPUT "${NATIVEBUNDLE_DOTNET_DIR}/restored.stamp"
  COMMAND "${CMAKE_COMMAND}" -E rm -rf "${NATIVEBUNDLE_DOTNET_DIR}/packages/nativebundle"
  COMMAND ${NATIVEBUNDLE_DOTNET_COMMAND} restore "${CMAKE_CURRENT_SOURCE_DIR}/cmake/Restore.proj"
    --force --verbosity quiet --source "${NATIVEBUNDLE_NUGET_FEED}"
  COMMAND "${CMAKE_COMMAND}" -E touch "${NATIVEBUNDLE_DOTNET_DIR}/restored.stamp"
  DEPENDS nativebundle_nuget "${package}" cmake/Restore.proj
  COMMENT "Restoring the NativeBundle package from its local feed"
  VERBATIM)
add_custom_target(nativebundle_nuget_restored DEPENDS "${NATIVEBUNDLE_DOTNET_DIR}/restored.stamp")
