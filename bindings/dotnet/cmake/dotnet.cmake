# Finds the .NET SDK, and builds projects with it. Nothing is written into the source tree.

find_program(NATIVEBUNDLE_DOTNET_PROGRAM dotnet HINTS ENV DOTNET_ROOT)
if(NATIVEBUNDLE_DOTNET_PROGRAM)
  execute_process(COMMAND "${NATIVEBUNDLE_DOTNET_PROGRAM}" --version
    OUTPUT_VARIABLE sdk_version OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT sdk_version VERSION_GREATER_EQUAL 10)
  unset(NATIVEBUNDLE_DOTNET_PROGRAM CACHE)
  message(FATAL_ERROR "The .NET binding needs the .NET SDK 10 or later. Put its `dotnet` on PATH, "
    "or leave the binding out with -DNATIVEBUNDLE_DOTNET=OFF.")
endif()

if(DEFINED ENV{NATIVEBUNDLE_TOOLS})
  set(tools "$ENV{NATIVEBUNDLE_TOOLS}")
elseif(DEFINED ENV{XDG_CACHE_HOME})
  set(tools "$ENV{XDG_CACHE_HOME}/nativebundle-tools")
elseif(DEFINED ENV{HOME})
  set(tools "$ENV{HOME}/.cache/nativebundle-tools")
else()
  set(tools "${PROJECT_BINARY_DIR}/tools")
endif()
set(NATIVEBUNDLE_NUGET_CACHE "${tools}/nuget" CACHE PATH "Where third-party NuGet packages are kept")

set(NATIVEBUNDLE_DOTNET_DIR "${PROJECT_BINARY_DIR}/dotnet" CACHE INTERNAL "")
set(NATIVEBUNDLE_NUGET_FEED "${PROJECT_BINARY_DIR}/share/nativebundle/nuget" CACHE INTERNAL "")
configure_file("${CMAKE_CURRENT_LIST_DIR}/Build.props.in" "${NATIVEBUNDLE_DOTNET_DIR}/Build.props" @ONLY)
file(MAKE_DIRECTORY "${NATIVEBUNDLE_DOTNET_DIR}/packages")

# The environment of each `dotnet` command: this build's settings, and no server left running.
set(NATIVEBUNDLE_DOTNET_ENVIRONMENT
  "DirectoryBuildPropsPath=${NATIVEBUNDLE_DOTNET_DIR}/Build.props"
  MSBUILDDISABLENODEREUSE=1
  MSBUILDTERMINALLOGGER=off
  DOTNET_CLI_USE_MSBUILD_SERVER=0
  DOTNET_CLI_TELEMETRY_OPTOUT=1
  DOTNET_GENERATE_ASPNET_CERTIFICATE=false
  DOTNET_NOLOGO=1
  DOTNET_TieredPGO=0 # the tools end before a profile can pay for itself
  CACHE INTERNAL "")
set(NATIVEBUNDLE_DOTNET_COMMAND
  "${CMAKE_COMMAND}" -E env ${NATIVEBUNDLE_DOTNET_ENVIRONMENT} "${NATIVEBUNDLE_DOTNET_PROGRAM}"
  CACHE INTERNAL "")

# nativebundle_dotnet_project(<target> <project file> [PROPERTIES <name=value>...] [DEPENDS ...])
# Builds a project that references our package, and sets <target>_DLL to its assembly.
function(nativebundle_dotnet_project target project)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "PROPERTIES;DEPENDS")
  cmake_path(ABSOLUTE_PATH project)
  cmake_path(GET project STEM LAST_ONLY name)
  cmake_path(GET project PARENT_PATH folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${folder}/*.cs")
  list(TRANSFORM arg_PROPERTIES PREPEND "-p:")
  set(artifacts "${NATIVEBUNDLE_DOTNET_DIR}/${name}")
  set(dll "${artifacts}/bin/${name}/release/${name}.dll")

  # From scratch, since MSBuild takes a package of the same version for the same package. The
  # analyzers are left to the linter.
  add_custom_command(OUTPUT "${dll}"
    COMMAND "${CMAKE_COMMAND}" -E rm -rf "${artifacts}"
    COMMAND ${NATIVEBUNDLE_DOTNET_COMMAND} msbuild "${project}" -restore -verbosity:quiet -nologo
      -p:Configuration=Release "-p:ArtifactsPath=${artifacts}" -p:RunAnalyzers=false ${arg_PROPERTIES}
    DEPENDS "${project}" ${sources} ${arg_DEPENDS}
      nativebundle_nuget_restored "${NATIVEBUNDLE_DOTNET_DIR}/restored.stamp"
    COMMENT "Building .NET project ${name}"
    VERBATIM)
  add_custom_target(${target} ALL DEPENDS "${dll}")
  set(${target}_DLL "${dll}" PARENT_SCOPE)
endfunction()

# nativebundle_dotnet_launcher(<file> <assembly>): a script that runs it with nothing else in /tmp,
# and keeps the rights of a set-user-ID start.
function(nativebundle_dotnet_launcher file assembly)
  file(GENERATE OUTPUT "${file}"
    CONTENT "#!/bin/sh -p\nDOTNET_EnableDiagnostics=0 exec '${NATIVEBUNDLE_DOTNET_PROGRAM}' '${assembly}' \"$@\"\n"
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
endfunction()
