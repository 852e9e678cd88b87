nativebundle_dotnet_project(example_dotnet Calc.csproj
  PROPERTIES "CalcLibrary=$<TARGET_FILE:calc>"
  DEPENDS calc)
nativebundle_dotnet_launcher("${PROJECT_BINARY_DIR}/examples/run-dotnet" "${example_dotnet_DLL}")
