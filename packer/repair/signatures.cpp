// Decides which files --sign-command signs and which get an ad hoc signature from nbpack. It also
// reports edits that would void a "real" signature, which is one made with a certificate.
#include "base/error.hpp"
#include "format/platform.hpp"
#include "repair/repair.hpp"

namespace nb::pack {
namespace {

/// Returns why Apple silicon would refuse a Mach-O file's signature, or "" if it would accept it.
std::string signature_problem(const Origin& origin) {
  try {
    if (origin.binary->signature == Signature::none) {
      return "has no code signature";
    }
    return has_stale_signature(origin.bytes.open()) ? "was changed after it was signed" : "";
  } catch (const Malformed&) {
    return "has a damaged code signature";
  }
}

/// Reports an error, except under --isolate: there the user asked for the edits, so it only warns.
void report_voided_signature(const Plan& plan, std::size_t file, Diagnostics& diagnostics) {
  const std::string message =
      plan.about(file) + "editing the bundle's copy voids its " +
      (is_windows(plan.platform)
           ? "Authenticode signature, which is removed" +
                 detail("risk", "a machine that runs only signed code will refuse it")
           : "code signature" + detail("risk", "a host with library validation will refuse it")) +
      detail("fix", std::string("sign the copy with --sign-command, or ") +
                        (plan.variant.isolate ? "forbid the edit with --keep"
                                              : "link the library so that it needs no repair"));
  plan.variant.isolate ? diagnostics.warning(message) : diagnostics.error(message);
}

void report_not_signed(const Plan& plan, std::size_t file, Diagnostics& diagnostics) {
  const Origin& origin = plan.origins[file];
  if (origin.binary->signature == Signature::real) {
    diagnostics.note(plan.about(file) + "keeps the signature that it has");
  } else {
    diagnostics.warning(plan.about(file) + "is not signed, since it " + origin.why_kept +
                        detail("risk", "a machine that runs only signed code will refuse it") +
                        detail("fix", "sign it before you pack it"));
  }
}

}  // namespace

const SignCommand* sign_command_of(const Plan& plan) {
  const SignCommands& commands = plan.contents.sign_commands;
  const auto found = commands.find(plan.platform.substr(0, plan.platform.find('-')));
  return found == commands.end() ? nullptr : &found->second;
}

bool will_be_signed(const Plan& plan, const Origin& origin) {
  if (sign_command_of(plan) == nullptr || origin.binary == nullptr || origin.is_kept()) {
    return false;
  }
  // Windows accepts any trusted signer, so a vendor's signature can stay. macOS's library
  // validation accepts only the app's own team.
  return is_macos(plan.platform) || origin.binary->signature != Signature::real ||
         origin.edits != Edits{};
}

bool can_edit_without_loss(const Plan& plan, const Origin& origin) {
  try {
    edited(origin.bytes.open(), *origin.binary, origin.edits);
    return origin.binary->signature != Signature::real || will_be_signed(plan, origin);
  } catch (const std::runtime_error&) {  // Uneditable or Malformed
    return false;
  }
}

void plan_ad_hoc_signatures(Plan& plan, RepairLog& repairs) {
  for (std::size_t file = 0; file < plan.size(); ++file) {
    Origin& origin = plan.origins[file];
    const bool is_for_signer = will_be_signed(plan, origin);
    const std::string problem =
        is_for_signer || plan.platform == "osx-arm64" ? signature_problem(origin) : "";
    origin.edits.sign = !problem.empty();
    if (origin.edits.sign && !is_for_signer) {
      repairs.require(plan, file, problem + ", so macOS would refuse it on arm64",
                      "it is now signed ad hoc", "sign it with codesign -s -");
    }
  }
}

void check_signatures(const Plan& plan, Diagnostics& diagnostics) {
  for (std::size_t file = 0; file < plan.size(); ++file) {
    const Origin& origin = plan.origins[file];
    if (origin.binary == nullptr || will_be_signed(plan, origin)) {
      continue;
    }
    // If `edits.sign` is set, the input's signature was already invalid, so the edit loses nothing.
    if (origin.binary->signature == Signature::real && origin.edits != Edits{} &&
        !origin.edits.sign && !origin.is_kept()) {
      report_voided_signature(plan, file, diagnostics);
    } else if (sign_command_of(plan) != nullptr) {
      report_not_signed(plan, file, diagnostics);
    }
  }
}

}  // namespace nb::pack
