nativebundle_dotnet_project(probe_dotnet Probe/Probe.csproj)
nativebundle_dotnet_launcher("${PROJECT_BINARY_DIR}/tests/probe-dotnet" "${probe_dotnet_DLL}")
