// Edits a Mach-O file's install name and imports, and signs it ad hoc where needed. Load commands
// can grow only into the room that the linker left before the first section.
#include <algorithm>

#include "base/error.hpp"
#include "base/names.hpp"
#include "edit/editors.hpp"

namespace nb::pack::macho {
namespace {

void rename(Block& command, const std::string& name) {
  command.bytes.resize(command.get(name_offset));
  command.bytes.append(name).push_back('\0');
  command.pad(8);
  command.set(cmdsize, command.size());
}

void drop(MachoFile& file, std::uint64_t kind) {
  std::erase_if(file.commands, [&](const Block& command) { return command.get(cmd) == kind; });
}

/// A lazy import has its name in __LINKEDIT, so this writes a new record for each renamed one,
/// starting at the file offset `end`. Returns the offset at which the records end.
std::uint64_t rename_lazy_imports(MachoFile& file, const Edits& edits, std::uint64_t end,
                                  Rewrite& rewrite) {
  for (Block& command : file.commands) {
    if (command.get(cmd) != lc_lazy_load_dylib_info) {
      continue;
    }
    Block record = file.data_of(command);
    const auto replacement = edits.replace_needed.find(name_in(record, lazy_name_offset));
    if (replacement == edits.replace_needed.end()) {
      continue;
    }
    // The new name goes at the end, so the record's other offsets stay valid. It gets two NULs,
    // since dyld does not look for one in the last byte.
    record.set(lazy_name_offset, record.size());
    record.bytes.append(replacement->second).append(2, '\0');
    record.pad(8);
    command.set(dataoff, end);
    command.set(datasize, record.size());
    rewrite.put(end, record);
    end += record.size();
  }
  return end;
}

/// Cuts off the old signature, appends the renamed lazy imports, and gives a new signature its load
/// command and its room in __LINKEDIT. A signature must be the last part of __LINKEDIT, which must
/// be the last part of the file.
void make_way_for_signature(MachoFile& file, const Edits& edits, const std::string& identifier,
                            Rewrite& rewrite) {
  Block& linkedit = *file.segment("__LINKEDIT");
  const std::uint64_t start = linkedit.get(fileoff);
  const Block* old = file.command(lc_code_signature);
  const std::uint64_t kept = old == nullptr ? start + linkedit.get(filesize) : old->get(dataoff);
  const auto lies_later = [&](const Block& command) {
    return command.get(cmd) == lc_segment_64 && command.get(fileoff) > start;
  };
  if (kept < start || std::ranges::any_of(file.commands, lies_later)) {
    throw Uneditable("its __LINKEDIT segment is not the last part of it, so it cannot be signed");
  }
  rewrite.cut_first(kept);
  const std::uint64_t end =
      round_up(rename_lazy_imports(file, edits, round_up(kept, 8), rewrite), 16);
  rewrite.put(end, Block());  // The page hashes cover the padding.
  const std::uint64_t size = signature_size(end, identifier);
  linkedit.set(filesize, end + size - start);
  linkedit.set(vmsize, round_up(end + size - start, 16384));  // Apple silicon has 16 kB pages.
  drop(file, lc_code_signature);
  file.commands.push_back(Block().add(4, lc_code_signature).add(4, 16).add(4, end).add(4, size));
}

/// Returns the file offset of the first section or segment after the load commands.
std::uint64_t end_of_room(const MachoFile& file) {
  constexpr unsigned segment_size = 72;
  constexpr unsigned section_size = 80;
  constexpr Field section_offset{48, 4};
  std::uint64_t end = file.image.size();
  const auto stop_at = [&](std::uint64_t offset) {
    end = offset == 0 ? end : std::min(end, offset);
  };
  for (const Block& command : file.commands) {
    if (command.get(cmd) == lc_segment_64) {
      stop_at(command.get(fileoff));
      for (std::uint64_t index = 0; index < command.get(nsects); ++index) {
        stop_at(command.get(section_offset.from(segment_size + index * section_size)));
      }
    }
  }
  return end;
}

/// Returns the header and the load commands, padded with zeros to at least their old size.
Block headers_of(const MachoFile& file) {
  Block all = file.header;
  for (const Block& command : file.commands) {
    all.bytes += command.bytes;
  }
  all.set(ncmds, file.commands.size());
  all.set(sizeofcmds, all.size() - file.header.size());
  all.bytes.resize(std::max(all.size(), file.header.size() + file.header.get(sizeofcmds)));
  return all;
}

/// If the load commands do not fit, drops the source version, and then the run paths if the file
/// itself cannot use them. Throws if the rest still do not fit.
void make_room(MachoFile& file, const Binary& binary) {
  const auto is_cramped = [&] { return headers_of(file).size() > end_of_room(file); };
  const auto uses_run_paths = [](const Block& command) {
    return command.get(cmd) == lc_lazy_load_dylib_info ||
           (is_import(command) && name_in(command).starts_with("@rpath/"));
  };
  if (is_cramped()) {
    drop(file, lc_source_version);
  }
  if (is_cramped() && !binary.calls_dlopen && std::ranges::none_of(file.commands, uses_run_paths)) {
    drop(file, lc_rpath);
  }
  if (is_cramped()) {
    throw Uneditable("its load commands need " +
                     std::to_string(headers_of(file).size() - end_of_room(file)) +
                     " bytes more than the linker left for them" +
                     detail("fix", "link it with -headerpad_max_install_names"));
  }
}

}  // namespace

Image edit(const Image& image, const Binary& binary, const Edits& edits) {
  MachoFile file(image);
  for (Block& command : file.commands) {
    if (command.get(cmd) == lc_id_dylib && !edits.soname.empty()) {
      rename(command, edits.soname);
    } else if (is_import(command) && edits.replace_needed.contains(name_in(command))) {
      rename(command, edits.replace_needed.at(name_in(command)));
    }
  }
  const std::string& name = edits.soname.empty() ? binary.own_name : edits.soname;
  const std::string identifier = name.empty() ? "bundle" : leaf_of(name);
  // `edits.sign` is only one reason to sign the copy. An edit voids an existing signature, and
  // arm64 code must have one. Lazy imports need no signature, but renaming one extends __LINKEDIT,
  // and only make_way_for_signature does that.
  const bool is_signed = edits.sign || file.command(lc_code_signature) != nullptr ||
                         file.command(lc_lazy_load_dylib_info) != nullptr ||
                         file.header.get(cputype) == cpu_arm64;
  Rewrite rewrite(image);
  if (is_signed) {
    make_way_for_signature(file, edits, identifier, rewrite);
  }
  make_room(file, binary);
  rewrite.put(0, headers_of(file));
  if (is_signed) {
    const Image code = rewrite.image();
    rewrite.put(code.size(), ad_hoc_signature(code, file, identifier));
  }
  return rewrite.image();
}

}  // namespace nb::pack::macho
