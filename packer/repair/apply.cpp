#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "base/error.hpp"
#include "base/text.hpp"
#include "plan/search.hpp"
#include "read/whole_file.hpp"
#include "repair/repair.hpp"

namespace nb::pack {
namespace {

namespace fs = std::filesystem;

/// Runs patchelf on `copy`, with no shell. Each run makes one kind of change, since patchelf 0.14
/// corrupts its string table when it is given several.
void patchelf(std::vector<std::string> arguments, const Path& copy) {
  const Path log = copy.native() + ".log";
  arguments.insert(arguments.begin(), "patchelf");
  arguments.push_back(fs::absolute(copy));
  std::vector<char*> argv(arguments.size() + 1);
  std::transform(arguments.begin(), arguments.end(), argv.begin(),
                 [](std::string& argument) { return argument.data(); });

  posix_spawn_file_actions_t actions{};
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(),
                                   O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
  pid_t child = 0;
  const int error = ::posix_spawnp(&child, argv.front(), &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw Error(NB_IO, "cannot run patchelf: " + std::generic_category().message(error) +
                           detail("fix", "install patchelf"));
  }
  int status = 0;
  if (::waitpid(child, &status, 0) != child || status != 0) {
    throw Error(NB_IO, "patchelf failed: " + printable(split(read_whole_file(log), '\n').front()));
  }
}

/// patchelf cannot change a symbol, and these few bytes move nothing else.
void edit_unique_symbols(const Origin& origin, const Path& copy) {
  const ElfFacts& facts = *origin.binary->elf;
  // Offsets in Elf64_Sym and Elf32_Sym. st_value and st_size are adjacent, and st_other follows
  // st_info.
  const int info = facts.is_64_bit ? 4 : 12;
  const int section = info + 2;
  const int value_and_size = facts.is_64_bit ? 8 : 4;
  constexpr int global_binding = 0x10;
  std::fstream file(copy, std::ios::in | std::ios::out | std::ios::binary);
  file.exceptions(std::ios::failbit | std::ios::badbit);
  for (const UniqueSymbol& symbol : facts.unique) {
    const auto entry = static_cast<std::streamoff>(symbol.offset);
    const bool borrowed = origin.edits.borrowed_symbols.contains(symbol.name);
    if (borrowed || origin.edits.own_symbols.contains(symbol.name)) {
      const int type = file.seekg(entry + info).get() % 16;
      file.seekp(entry + info).put(static_cast<char>(global_binding + type));
    }
    if (borrowed) {
      file.seekp(entry + section) << std::string(2, '\0');
      file.seekp(entry + value_and_size) << std::string(facts.is_64_bit ? 16 : 8, '\0');
    }
  }
  file.close();
}

void edit_copy(const Origin& origin, const Path& copy) {
  const Edits& edits = origin.edits;
  edit_unique_symbols(origin, copy);
  std::vector<std::string> replacements;
  for (const auto& [from, to] : edits.replace_needed) {
    replacements.insert(replacements.end(), {"--replace-needed", from, to});
  }
  if (!replacements.empty()) {
    patchelf(replacements, copy);
  }
  for (const std::string& name : edits.add_needed) {
    patchelf({"--add-needed", name}, copy);
  }
  if (!edits.soname.empty()) {
    patchelf({"--set-soname", edits.soname}, copy);
  }
  if (edits.add_origin) {
    std::vector<std::string> run_paths = origin.binary->run_paths;
    std::erase_if(run_paths, is_origin);
    run_paths.insert(run_paths.begin(), "$ORIGIN");
    patchelf({"--force-rpath", "--set-rpath", joined(run_paths, ":")}, copy);
  }
}

/// Reads the copy back, so that a fault of patchelf's shows here and not on the user's machine.
void check_copy(const Edits& edits, const Path& copy) {
  const Reading reading = read_file(copy);
  if (reading.binaries.empty()) {
    throw Error(NB_IO, "after patchelf, it " + reading.problem);
  }
  const Binary& binary = reading.binaries.front();
  const auto is_imported = [&](const std::string& name) {
    return std::any_of(binary.imports.begin(), binary.imports.end(),
                       [&](const Import& import) { return import.name == name; });
  };
  const auto is_replaced = [&](const auto& names) { return is_imported(names.second); };
  if (!std::all_of(edits.add_needed.begin(), edits.add_needed.end(), is_imported) ||
      !std::all_of(edits.replace_needed.begin(), edits.replace_needed.end(), is_replaced) ||
      (!edits.soname.empty() && binary.own_name != edits.soname) ||
      (edits.add_origin && (!binary.elf->inheritable_run_paths || binary.run_paths.empty() ||
                            !is_origin(binary.run_paths.front())))) {
    throw Error(NB_IO, "patchelf did not make the change");
  }
}

}  // namespace

void apply_edits(Plan& plan, const Path& scratch, Files& files) {
  for (std::size_t file = 0; file < plan.size(); ++file) {
    Origin& origin = plan.origins[file];
    if (origin.edits == Edits{}) {
      continue;
    }
    const Path folder = scratch / "edited" / plan.platform / plan.variant.name;
    const Path copy = folder / std::to_string(file);
    fs::create_directories(folder);
    fs::copy_file(origin.bytes.path, copy);
    fs::permissions(copy, fs::perms::owner_all);
    try {
      edit_copy(origin, copy);
      check_copy(origin.edits, copy);
    } catch (const Error& error) {
      throw Error(error.code(), plan.about(file) + "cannot be repaired: " + error.what());
    }
    plan.variant.files[file].original_sha256 = files.sha256(origin.bytes);
    origin.bytes = {copy, 0, fs::file_size(copy)};
  }
}

}  // namespace nb::pack
