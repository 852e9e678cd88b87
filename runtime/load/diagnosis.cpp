#include "load/diagnosis.hpp"

#include <array>
#include <span>

#include "base/text.hpp"
#include "os/file.hpp"
#include "os/host.hpp"

namespace nb {
namespace {

/// A cause of failure, which applies if the loader's message contains any one of the phrases.
struct KnownFailure {
  std::array<std::string_view, 3> phrases;
  FailureCause cause;
};

constexpr FailureCause blocked_by_app_sandbox{
    "was blocked by the macOS sandbox; an app in the App Sandbox cannot load libraries that it "
    "unpacks",
    "put the output of nbpack extract -o inside the app, sign it with the app, and name that "
    "folder in NATIVEBUNDLE_OVERRIDE (or the override option)"};

constexpr std::string_view gatekeeper_phrase = "library load disallowed by system policy";

constexpr std::string_view sign_for_windows =
    "sign the DLLs with a certificate that the policy trusts: nbpack build --sign-command ...";

// Windows translates its messages, so these match the error number that win32::reason() appends.
// The JVM gives no number, so only its English messages are recognised. The first match wins.
constexpr auto security_policies = std::to_array<KnownFailure>({
    // ERROR_SYSTEM_INTEGRITY_* are 4550 to 4559, and 4580 to 4583.
    {{"(error 455", "(error 458", "Application Control policy has blocked"},
     {"was blocked by an application control policy: Smart App Control, or App Control for "
      "Business (WDAC)",
      sign_for_windows}},
    {{"(error 577)", "cannot verify the digital signature"},
     {"was blocked by a code integrity policy, which does not accept its signature",
      sign_for_windows}},
    {{"(error 1260)", "(error 786)", "blocked by group policy"},
     {"was blocked by AppLocker or a software restriction policy",
      "have the administrator allow its publisher, and sign the DLLs with nbpack build "
      "--sign-command ...; or have a folder allowed, and name it in NATIVEBUNDLE_TMPDIR"}},
    {{"(error 225)", "(error 226)"},
     {"was blocked by antivirus software",
      "look in that software's log; if the report is false, tell its maker, and sign the DLLs: "
      "nbpack build --sign-command ..."}},
    {{"sandbox blocked", "blocked by sandbox"}, blocked_by_app_sandbox},
    {{gatekeeper_phrase},
     {"was blocked by Gatekeeper, since the file is quarantined and not notarised",
      "sign the libraries with a Developer ID, and have them notarised: nbpack build "
      "--sign-command ..."}},
    {{"code signature invalid", "missing code signature", "Trying to load an unsigned library"},
     {"was blocked by macOS code signing, since its signature is missing or invalid",
      "sign the libraries after nbpack's edits: nbpack build --sign-command ..."}},
    {{"not valid for use in process", "code signing blocked"},
     {"was blocked by library validation, which accepts only libraries that Apple or the "
      "program's own team has signed",
      "sign the libraries with the program's Team ID: nbpack build --sign-command ...; or give the "
      "program the entitlement com.apple.security.cs.disable-library-validation"}},
});

constexpr auto library_faults = std::to_array<KnownFailure>({
    {{"static TLS"},
     {"needs more static TLS (initial-exec thread-local storage) than the process has left",
      "build it with -ftls-model=global-dynamic, or start the process with a larger "
      "GLIBC_TUNABLES=glibc.rtld.optional_static_tls=<bytes>"}},
    {{"initial-exec TLS"},
     {"needs static TLS (initial-exec thread-local storage), which musl never gives a library "
      "that is loaded late",
      "build it with -ftls-model=global-dynamic"}},
    {{"executable stack"},
     {"asks for an executable stack, which this system refuses", "link it with -z noexecstack"}},
    {{"ISA level"},
     {"is built for a higher x86-64 level than this CPU has", "build it with a lower -march"}},
    {{"incompatible architecture"},
     {"is built for another CPU than this process, or needs a library that is",
      "build or install the file that the loader names for this process's CPU"}},
    {{"not page-aligned"},
     {"is aligned for smaller memory pages than this system's",
      "link it with -z max-page-size=65536"}},
    {{"undefined symbol", "symbol not found", "Symbol not found"},
     {"uses a symbol that nothing defines",
      "link it against the library that defines the symbol; nbpack build --strict finds these"}},
    {{"Too many open files", "No file descriptors"},
     {"cannot be opened, since the process has no descriptor left",
      "close some files, or raise the limit (ulimit -n)"}},
});

std::optional<FailureCause> first_match(std::span<const KnownFailure> failures,
                                        std::string_view message) {
  for (const KnownFailure& failure : failures) {
    for (const std::string_view phrase : failure.phrases) {
      if (!phrase.empty() && contains(message, phrase)) {
        return failure.cause;
      }
    }
  }
  return std::nullopt;
}

/// glibc also says "failed to map" on a noexec mount, so the caller rules that out first. The third
/// phrase lacks its first letter so that it matches in either case.
bool says_mapping_failed(const std::string& message) {
  return contains(message, "failed to map") || contains(message, "cannot map") ||
         contains(message, "annot allocate memory") || contains(message, "Out of memory");
}

FailureCause find_cause(const std::string& path, const std::string& message) {
  // Policies are checked first, since antivirus or a sandbox can make the file seem missing.
  const bool in_app_sandbox = os::environment("APP_SANDBOX_CONTAINER_ID").has_value();
  if (const auto policy = policy_that_blocked(message, in_app_sandbox)) {
    return *policy;
  }
  const os::Status status = os::status(path);
  if (status.denied) {
    return {"cannot be read: permission is denied to the user that the process is now",
            "load it before the process changes its user, open the bundle after that, or set "
            "NATIVEBUNDLE_CACHE to a folder that both can read"};
  }
  if (status.kind == os::Kind::missing) {
    return {"has vanished since the bundle was opened",
            "keep temp cleaners away from its folder, and try again"};
  }
  if (const auto fault = first_match(library_faults, message)) {
    return *fault;
  }
  if (status.kind == os::Kind::file && !os::allows_execution(os::parent(path))) {
    return {"lies on a file system that is mounted noexec",
            "set NATIVEBUNDLE_TMPDIR to a folder that allows execution"};
  }
  if (says_mapping_failed(message)) {
    return {"cannot be mapped: there is no address space left, or a security policy forbids it",
            "raise the limit (ulimit -v), or look in the system's audit log"};
  }
  return {"was refused by the loader", ""};
}

}  // namespace

std::optional<FailureCause> policy_that_blocked(std::string_view loader_message,
                                                bool in_app_sandbox) {
  // macOS quarantines every file that a sandboxed app writes, so Gatekeeper is what refuses it.
  if (in_app_sandbox && contains(loader_message, gatekeeper_phrase)) {
    return blocked_by_app_sandbox;
  }
  return first_match(security_policies, loader_message);
}

std::string macos_version_note(const std::string& running, const std::string& min_os) {
  return !running.empty() && version_numbers(running) < version_numbers(min_os)
             ? "\nit was built for macOS " + printable(min_os) + " or later, and this is " + running
             : "";
}

Error explain_load_failure(const std::string& name, const std::string& path,
                           const std::string& chain, const std::string& loader_message) {
  const FailureCause cause = find_cause(path, loader_message);
  std::string message = printable(name) + ' ' + std::string(cause.problem);
  if (chain != printable(name)) {
    message += detail("needed by", chain);
  }
  message += detail("file", printable(path)) + detail("loader", indented(loader_message));
  return {NB_LOAD_FAILED, cause.fix.empty() ? message : message + detail("fix", cause.fix)};
}

}  // namespace nb
