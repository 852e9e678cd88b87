%module Greeter

%include "../../../examples/dotnet/wstring.i"

%inline %{
std::wstring greet(const std::wstring& name) {
  return L"Hello, " + name + L" (" + std::to_wstring(name.size()) + L")";
}
%}
