// The passes that decide how libraries must change to load from the bundle's directory, and the
// passes that then edit nbpack's copies of them. commands/build.cpp gives their order. The deciding
// passes before give_private_names run on a plan that has no data files yet.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "format/closure.hpp"
#include "plan/plan.hpp"
#include "symbols/scopes.hpp"
#include "symbols/system_symbols.hpp"

namespace nb::pack {

/// Tells the user of each repair, or refuses it because of --no-repair or --keep.
///
/// In both methods, `fault` says what is wrong with the file, `remedy` what nbpack does about it,
/// and `relink` what the library's author could do instead.
class RepairLog {
 public:
  RepairLog(bool allowed, Diagnostics& diagnostics)
      : allowed_(allowed), diagnostics_(diagnostics) {}

  /// Reports a repair without which the file cannot load. If it is refused, that is an error.
  void require(const Plan& plan, std::size_t file, const std::string& fault,
               const std::string& remedy, const std::string& relink);
  /// Reports a repair that is needed only if native code opens the file with dlopen, and returns
  /// whether to make it. A file that must not be edited gets a warning instead.
  bool allow(const Plan& plan, std::size_t file, const std::string& fault,
             const std::string& remedy, const std::string& relink);

 private:
  bool allowed_;
  Diagnostics& diagnostics_;
};

// These passes decide on the edits.

/// Inputs that came from `nbpack extract` import each other by private names. This pass keeps such
/// a name from becoming a file's main name.
void restore_public_names(Plan& plan);

/// Marks the "kept" files, which must not be edited: those under --keep, and those that verify
/// their own bytes. It adds the checksum files of the latter to the data.
void mark_kept(Plan& plan, Diagnostics& diagnostics);

/// Finds ELF symbols that a library uses and that none of its imports defines. The library gets a
/// dependency on the library that does define them, or a warning if it is certain that none does.
void link_symbols(Plan& plan, SystemSymbols& system, RepairLog& repairs, Diagnostics& diagnostics);

/// Makes C++ inline and template statics shared within the bundle, but not with the host. It
/// reports those that must stay process-wide.
void make_statics_private(Plan& plan, Diagnostics& diagnostics);

/// Repairs ELF imports that are paths, and drops relative run paths that leave the bundle. It adds
/// run paths for imports that get private names, or that the OS loader must find without the
/// runtime. A kept file is never changed.
void repair_imports(Plan& plan, RepairLog& repairs);

void clear_execstacks(Plan& plan, Diagnostics& diagnostics);

/// Plans --strip. Without that flag, it prints a note if stripping would save a lot.
void plan_stripping(Plan& plan, bool strip, Diagnostics& diagnostics);

/// Plans an ad hoc signature for each Mach-O file that lacks a valid one, if the file is for arm64
/// or --sign-command will sign it. This reserves room in the header for the signature's load
/// command, so the pass must run before other edits can use that room up.
void plan_ad_hoc_signatures(Plan& plan, RepairLog& repairs);

/// Makes Mach-O files import one another by path wherever they can be edited, and repairs the other
/// imports that dyld would not resolve to the bundled copy. The plan must be in load order.
void repair_install_names(Plan& plan, RepairLog& repairs);

/// Decides which binaries get the bundle's directory in place of a compiled-in install prefix, and
/// warns of those that cannot.
void plan_relocations(Plan& plan, Diagnostics& diagnostics);

/// Gives libraries names that are unique to their content. A name hashes the files and their edits,
/// so this pass comes after all other edits are decided and the data files are added.
void give_private_names(Plan& plan, FileCache& files, Diagnostics& diagnostics);

/// Warns of what --isolate breaks on Windows, and of what it cannot isolate on macOS.
void check_isolation(const Plan& plan, Diagnostics& diagnostics);

/// Reports each certificate signature that an edit voids, and each file that --sign-command skips.
/// It must run after every edit is decided.
void check_signatures(const Plan& plan, Diagnostics& diagnostics);

// These passes change the copies.

/// Writes an edited copy of each file that has edits into `scratch`, and puts it in the plan in the
/// original's place. It also takes the install prefix out of binaries and text files.
void apply_edits(Plan& plan, const Path& scratch, FileCache& files, Diagnostics& diagnostics);

/// Runs --sign-command on copies in `scratch`. Nothing may change the files afterwards.
void sign_files(std::vector<Plan>& plans, const Path& scratch, FileCache& files,
                Diagnostics& diagnostics);

/// Records how each fallback library and its importers must be patched to run beside the host's
/// older copy. It comes after the edits, because the patches hold file offsets.
void prepare_private_runtimes(Plan& plan, FileCache& files, Diagnostics& diagnostics);

// Helpers that several passes share.

/// Returns the imported file's name in the bundle that ends in the import's file name, or else its
/// main name.
std::string imported_name(const Variant& variant, const Need& need);

/// Returns the programs and everything that they need. A program runs in its own process, where the
/// runtime has not preloaded any library.
Closure files_of_programs(const Plan& plan);

/// Returns, for each file of the plan, whether it gets a private name.
std::vector<bool> files_to_rename(const Plan& plan);

/// Makes the runtime load `provider` with `file`. With `edit`, the file also gets a real import.
void add_need(Plan& plan, std::size_t file, std::size_t provider, bool edit);

/// Returns whether the OS loader may load `file` as part of `scope` without the runtime's help.
/// That can happen if the scope's root is a program, or a plug-in that native code may open.
bool is_opened_natively(const Plan& plan, const SearchScope& scope, std::size_t file);

/// Returns the signing command for the plan's OS, or null if there is none.
const SignCommand* sign_command_of(const Plan& plan);

/// Returns whether sign_files will sign this file, given the edits that are decided so far.
bool will_be_signed(const Plan& plan, const Origin& origin);

/// Returns whether a Mach-O file's planned edits fit, and leave no certificate signature void.
bool can_edit_without_loss(const Plan& plan, const Origin& origin);

/// Writes `image` to a new file that only this user can read.
void write_image(const Image& image, const Path& path);

/// Formats the first `most` symbols, demangled, and the number of the remaining ones.
std::string symbol_list(const std::set<std::string>& symbols, std::size_t most);

}  // namespace nb::pack
