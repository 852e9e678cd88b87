// Runs --sign-command on private copies of the Windows and macOS binaries. The signed copies then
// take their places in the plans, so the manifest gets the hashes of the signed bytes.
#include "base/error.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "binary/macho_file.hpp"
#include "binary/pe_file.hpp"
#include "format/platform.hpp"
#include "host/host.hpp"
#include "repair/repair.hpp"

namespace nb::pack {
namespace {

/// Returns the bytes of a PE or Mach-O file's embedded signature, or "" if it has none.
std::string signature_in(const Image& image, const std::string& platform) {
  if (is_windows(platform)) {
    const pe::Span table = pe::PeFile(image).span_of(pe::Table::certificate);
    return image.block(table.start, table.size).bytes;
  }
  const macho::MachoFile file(image);
  return file.code_directory() ? file.data_of(*file.command(macho::lc_code_signature)).bytes : "";
}

std::string output_lines(const std::string& output) {
  std::string lines;
  for (std::string line : split(output, '\n')) {
    std::erase(line, '\r');
    lines += line.empty() ? "" : detail("output", printable(line));
  }
  return lines;
}

/// Copies the file to `folder`/`name`, signs the copy, and returns the signed bytes.
Extent signed_copy(const Plan& plan, std::size_t file, const std::string& name, const Path& folder,
                   Diagnostics& diagnostics) {
  const Origin& origin = plan.origins[file];
  const SignCommand& command = *sign_command_of(plan);
  const Path copy = folder / name;
  const Path result = command.has_output() ? folder / "signed" / name : copy;
  std::filesystem::create_directories(result.parent_path());
  write_image(origin.bytes.open(), copy);

  const host::ProcessResult run = host::run(command.words_for(copy, result), command.folder());
  host::stop_if_interrupted();
  const auto failure = [&](const std::string& what) {
    return Error(NB_IO, "the signing command " + printable(command.program()) + ' ' + what +
                            output_lines(run.output));
  };
  if (run.status != 0) {
    throw failure("failed with status " + std::to_string(run.status));
  }
  if (!is_present(result)) {
    throw failure("did not sign it: it left no file");
  }
  const Image image = Image::of_file(result);
  if (const std::string fault = fault_in_copy(image, *origin.binary, origin.edits, true);
      !fault.empty()) {
    throw failure("damaged it: the signed copy " + fault);
  }
  const std::string signature = signature_in(image, plan.platform);
  if (signature.empty() || signature == signature_in(origin.bytes.open(), plan.platform)) {
    throw failure("did not sign it" +
                  detail("fix", "have it sign {file} in place, or write the result to {output}"));
  }
  if (is_macos(plan.platform) &&
      (macho::MachoFile(image).code_directory()->get(macho::directory_flags) &
       macho::ad_hoc_flag) != 0) {
    diagnostics.warning(plan.about(file) + "was signed ad hoc, with no identity" +
                        detail("risk", "a host with library validation will refuse it") +
                        detail("fix", "give the signing command a certificate"));
  }
  return {result, 0, image.size()};
}

}  // namespace

void sign_files(std::vector<Plan>& plans, const Path& scratch, FileCache& files,
                Diagnostics& diagnostics) {
  // Variants often share files, and signing can be slow or cost money, so each file is signed once.
  // The key is the file's hash and the command line that would sign it.
  std::map<std::pair<std::string, std::vector<std::string>>, Extent> signed_copies;
  for (Plan& plan : plans) {
    for (std::size_t file = 0; file < plan.size(); ++file) {
      Origin& origin = plan.origins[file];
      if (!will_be_signed(plan, origin)) {
        continue;
      }
      File& packed = plan.variant.files[file];
      const std::string name = leaf_of(packed.name);
      const std::string hash = files.sha256(origin.bytes);
      const auto [known, is_new] =
          signed_copies.try_emplace({hash, sign_command_of(plan)->words_for(name, name)});
      try {
        if (is_new) {
          const Path folder = scratch / "signing" / std::to_string(signed_copies.size());
          known->second = signed_copy(plan, file, name, folder, diagnostics);
        }
      } catch (const std::runtime_error& error) {
        // Stop at once, because a few tries with a wrong PIN lock a hardware token.
        diagnostics.error(plan.about(file) + error.what());
        diagnostics.stop_if_failed();
      }
      origin.bytes = known->second;
      packed.original_sha256 = packed.original_sha256.empty() ? hash : packed.original_sha256;
    }
  }
}

}  // namespace nb::pack
