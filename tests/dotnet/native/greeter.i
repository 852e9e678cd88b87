%module Greeter

%{
#include <cwchar>
#include <string>
%}

%pragma(csharp) imclassimports="using System.Runtime.InteropServices; using NativeBundle;"

%typemap(ctype) std::wstring, const std::wstring& "wchar_t*"
%typemap(cstype) std::wstring, const std::wstring& "string"
%typemap(imtype,
  inattributes="[MarshalAs(UnmanagedType.CustomMarshaler, MarshalTypeRef = typeof(WideStringCustomMarshaler))]",
  outattributes="[return: MarshalAs(UnmanagedType.CustomMarshaler, MarshalTypeRef = typeof(WideStringCustomMarshaler), MarshalCookie = WideStringCustomMarshaler.Owned)]"
) std::wstring, const std::wstring& "string"
%typemap(csin) const std::wstring& "$csinput"
%typemap(in) const std::wstring& (std::wstring text) %{ text = $input ? $input : L""; $1 = &text; %}
%typemap(out) std::wstring %{ $result = wcsdup($1.c_str()); %}
%typemap(csout, excode=SWIGEXCODE) std::wstring {
    string result = $imcall;$excode
    return result;
  }

%inline %{
std::wstring greet(const std::wstring& name) {
  return L"Hello, " + name + L" (" + std::to_wstring(name.size()) + L")";
}
%}
