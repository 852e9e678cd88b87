set(bundle "${CMAKE_CURRENT_BINARY_DIR}/calc.nbundle")
nativebundle_pack(example_dotnet_bundle OUTPUT "${bundle}" INPUTS calc)
nativebundle_dotnet_project(example_dotnet Calc.csproj
  PROPERTIES "CalcBundle=${bundle}"
  DEPENDS example_dotnet_bundle "${bundle}")
nativebundle_dotnet_launcher("${PROJECT_BINARY_DIR}/examples/run-dotnet" "${example_dotnet_DLL}")
