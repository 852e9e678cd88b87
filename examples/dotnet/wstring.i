// SWIG typemaps that pass std::wstring to and from C#, whatever the width of wchar_t. Include this
// file in place of std_wstring.i.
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
