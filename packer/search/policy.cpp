#include "search/policy.hpp"

#include <algorithm>
#include <array>
#include <regex>

#include "base/text.hpp"
#include "format/platform.hpp"
#include "util/glob.hpp"

namespace nb::pack {
namespace {

struct Rule {
  std::string_view os;  ///< A prefix of the platforms to which the rule applies.
  Provider provider;
  std::string_view globs;  ///< Separated by spaces. On Windows, without ".dll".
};

// The first rule that matches wins. Vendor-neutral loaders such as libGL, libOpenCL and libvulkan
// do not count as drivers on Linux: a host may lack them, so they are packed as fallbacks.
constexpr auto rules = std::to_array<Rule>({
    {"linux-", Provider::libc_extra, "libnsl.so.1"},
    {"linux-musl-", Provider::libc_extra,
     "libmvec.so.1 libresolv.so.2 libanl.so.1 libBrokenLocale.so.1 libthread_db.so.1"},
    {"linux-", Provider::libc,
     "ld-linux*.so.* ld64.so.* ld.so.1 ld-musl-* linux-vdso.so.* libc.so libc.so.6 libc.musl-* "
     "libm.so.6 libmvec.so.1 libdl.so.2 libpthread.so.0 librt.so.1 libutil.so.1 libresolv.so.2 "
     "libanl.so.1 libBrokenLocale.so.1 libthread_db.so.1"},
    {"linux-", Provider::cxx_runtime, "libstdc++.so.6 libgcc_s.so.1"},
    {"linux-", Provider::baseline, "libz.so.1"},
    {"linux-", Provider::jvm,
     "libjvm.so libjava.so libjawt.so libjli.so libjsig.so libawt.so libawt_*.so libverify.so"},
    {"linux-", Provider::gpu_driver,
     "libcuda.so libcuda.so.* libnvidia-* libnvcuvid.so* libnvoptix.so* lib*_nvidia.so* "
     "libamdocl*.so* libze_intel_gpu.so*"},

    {"osx-", Provider::os, "/usr/lib/* /System/*"},
    {"osx-", Provider::os_unless_shipped, "@rpath/libswift*.dylib"},
    {"osx-", Provider::jvm, "libjvm.dylib libjava.dylib libjawt.dylib libjli.dylib libawt.dylib"},

    // An import of one of these is left to Windows, unless the DLL is itself an input. A copy that
    // only lies beside a library is a mistake, or is meant for an old Windows.
    {"win-", Provider::os,
     "activeds advapi32 authz avicap32 avifil32 avrt bcrypt bcryptprimitives bluetoothapis cabinet "
     "cfgmgr32 combase comctl32 comdlg32 credui crypt32 cryptbase cryptnet cryptsp cryptui d2d1 "
     "d3d9 d3d10 d3d10_1 d3d11 d3d12 d3dcompiler_47 dbgcore dbgeng dbghelp dcomp ddraw dhcpcsvc "
     "dinput8 dnsapi dsound dwmapi dwrite dxcore dxgi dxva2 esent evr fltlib fontsub fwpuclnt "
     "gdi32 gdiplus glu32 hid httpapi icu icuin icuuc imagehlp imm32 iphlpapi kernel32 kernelbase "
     "ksuser ktmw32 mf mfplat mfreadwrite mmdevapi mpr msacm32 mscms mscoree msi msimg32 msvcrt "
     "msvfw32 mswsock ncrypt netapi32 netutils normaliz ntdll ntdsapi odbc32 ole32 oleacc oleaut32 "
     "oledlg opengl32 pdh powrprof propsys psapi rasapi32 rpcrt4 rstrtmgr sechost secur32 sensapi "
     "setupapi shcore shell32 shlwapi sspicli tbs tdh ucrtbase uiautomationcore urlmon user32 "
     "userenv usp10 uxtheme version virtdisk wer wevtapi windowscodecs winhttp wininet winmm "
     "winscard winspool.drv wintrust winusb wlanapi wldap32 ws2_32 wsock32 wtsapi32 xinput1_4 "
     "xinput9_1_0 xmllite"},
    {"win-", Provider::visual_cpp,
     "vcruntime[0-9]* msvcp[0-9]* msvcr[0-9]* concrt[0-9]* vcomp[0-9]* vccorlib[0-9]*"},
    {"win-", Provider::jvm, "jvm java jawt jli awt"},
    {"win-", Provider::gpu_driver,
     "nvcuda nvcuvid nvml nvapi nvapi64 nvencodeapi64 amdhip64* opencl vulkan-1"},
});

/// An API set is a virtual name with no file. Windows maps it to one of its own DLLs.
bool is_api_set(const std::string& name) {
  static const std::regex form(R"((api|ext)-[a-z0-9_]+(-[a-z0-9_]+)+-l\d+-\d+-\d+)");
  // The length check keeps std::regex, which recurses, from overflowing the stack.
  return name.size() < 256 && std::regex_match(name, form);
}

}  // namespace

Provider provider_of(const std::string& import, std::string_view platform) {
  const bool has_suffix = is_windows(platform) && lower_case(import).ends_with(".dll");
  const std::string name = has_suffix ? import.substr(0, import.size() - 4) : import;
  for (const Rule& rule : rules) {
    if (platform.starts_with(rule.os) && matches_any(split(rule.globs, ' '), name, platform)) {
      return rule.provider;
    }
  }
  if (is_windows(platform) && is_api_set(lower_case(name))) {
    return Provider::os;
  }
  return is_windows(platform) && comes_with_windows(lower_case(name)) ? Provider::os_unless_shipped
                                                                      : Provider::nobody;
}

bool is_compiler_runtime(const std::string& import, std::string_view platform) {
  const Provider provider = provider_of(import, platform);
  return provider == Provider::cxx_runtime || provider == Provider::visual_cpp ||
         (is_linux(platform) && (import == "libgomp.so.1" || import == "libc++.so.1" ||
                                 import == "libc++abi.so.1" || import == "libunwind.so.1"));
}

bool is_once_per_process(const std::string& import, std::string_view platform) {
  static const std::vector<std::string> globs = split(
      "libomp.so* libomp.dylib libomp.dll libomp140.*.dll libiomp5.* libiomp5md.dll libmpi.* "
      "libmpi_*.so* libmpi_*.dylib libmpich*.so* libmpicxx.* libmpifort.* libopen-pal.* "
      "libopen-rte.* libpmix.* msmpi.dll impi.dll",
      ' ');
  return matches_any(globs, import, platform);
}

bool is_graphics_or_sound_library(const std::string& import, std::string_view platform) {
  // Only versioned names count, because an app's own build of ANGLE or SwiftShader has no version.
  static const std::vector<std::string> globs = split(
      "libGL.so.1 libEGL.so.1 libGLX.so.0 libGLdispatch.so.0 libOpenGL.so.0 libGLESv*.so.[12] "
      "libglapi.so.0 libgbm.so.1 libdrm.so.2 libdrm_*.so.[12] libvulkan.so.1 libOpenCL.so.1 "
      "libva.so.[12] libva-*.so.[12] libvdpau.so.1 libwayland-*.so.[01] libX11.so.6 "
      "libX11-xcb.so.1 libxcb.so.1 libxcb-*.so.[0-9] libxshmfence.so.1 libXau.so.6 libXdmcp.so.6 "
      "libXcomposite.so.1 libXcursor.so.1 libXdamage.so.1 libXext.so.6 libXfixes.so.3 libXi.so.6 "
      "libXinerama.so.1 libXrandr.so.2 libXrender.so.1 libXss.so.1 libXv.so.1 libXxf86vm.so.1 "
      "libasound.so.2 libpulse.so.0 libpulse-*.so.0 libjack.so.0 libpipewire-0.3.so.0",
      ' ');
  return is_linux(platform) && matches_any(globs, import, platform);
}

bool is_distribution_specific(const std::string& import, std::string_view platform) {
  static const std::vector<std::string> globs = split(
      "libssl.so.* libcrypto.so.* libgnutls.so.* libp11-kit.so.* libcurl.so.* libcurl-*.so.* "
      "libnss3.so libnssutil3.so libsmime3.so libssl3.so libnspr4.so libplc4.so libplds4.so "
      "libkrb5.so.* libkrb5support.so.* libk5crypto.so.* libgssapi_krb5.so.* libgssapi.so.* "
      "libcom_err.so.* libsasl2.so.* libldap.so.* libldap[-_]*.so.* liblber*.so.* libpam.so.* "
      "libfontconfig.so.* libfreetype.so.*",
      ' ');
  return is_linux(platform) && matches_any(globs, import, platform);
}

bool is_debug_runtime(const std::string& import, std::string_view platform) {
  return is_windows(platform) &&
         (lower_case(import) == "ucrtbased.dll" ||
          (provider_of(import, platform) == Provider::visual_cpp &&
           matches_any({"*[0-9]d.dll", "*[0-9]d_*.dll"}, import, platform)));
}

bool is_build_machine_folder(const std::string& run_path) {
  const auto standard = {"/lib/",           "/lib64/",           "/usr/lib/",       "/usr/lib64/",
                         "/usr/local/lib/", "/usr/local/lib64/", "/usr/local/cuda", "/System/"};
  return run_path.starts_with('/') && std::ranges::none_of(standard, [&](const char* start) {
           return (run_path + '/').starts_with(start);
         });
}

bool searches_swift_folder(const Binary& binary) {
  return std::ranges::any_of(binary.run_paths, [](const std::string& path) {
    return path == swift_folder || path == std::string(swift_folder) + '/';
  });
}

bool matches_any(const std::vector<std::string>& globs, const std::string& import,
                 std::string_view platform) {
  const auto folded = [&](const std::string& text) {
    return is_windows(platform) ? lower_case(text) : text;
  };
  const std::string name = folded(import);
  return std::ranges::any_of(globs, [&](const std::string& glob) {
    return matches_glob(folded(glob), name) || matches_glob(folded(glob), leaf_of(name));
  });
}

}  // namespace nb::pack
