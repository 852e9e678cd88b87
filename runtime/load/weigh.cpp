#include "load/weigh.hpp"

#include <algorithm>

#include "load/clash.hpp"
#include "load/rivals.hpp"

namespace nb {
namespace {

/// The imports that this load makes the OS look up. A library that is asked for by name must be the
/// copy that later importers get too, so theirs count, unless it is an entry and they are plug-ins.
std::vector<Need> imports_at_stake(const Variant& variant, const Closure& closure,
                                   const std::vector<std::size_t>& roots, const Choices& choices) {
  const auto has = [](const std::vector<std::size_t>& files, std::size_t file) {
    return std::find(files.begin(), files.end(), file) != files.end();
  };
  std::vector<Need> imports;
  for (std::size_t importer = 0; importer < variant.files.size(); ++importer) {
    if (variant.files[importer].kind == FileKind::data) {
      continue;  // a program's imports are met in a process of its own
    }
    const bool is_plugin = variant.files[importer].kind == FileKind::plugin;
    for (const Need& need : variant.files[importer].needs) {
      const bool counts = closure.contains(importer)
                              ? !choices[importer].settled
                              : closure.contains(need.file) && !choices[need.file].settled &&
                                    has(roots, need.file) &&
                                    !(is_plugin && has(variant.entries, need.file));
      // dyld resolves @loader_path by path, so no other copy can get in the way.
      if (counts && !need.import.starts_with("@loader_path/")) {
        imports.push_back(need);
      }
    }
  }
  return imports;
}

void find_rivals(const Site& site, const std::vector<Need>& imports, bool for_jvm,
                 Choices& choices) {
  Rivals rivals(site);
  std::vector<std::size_t> equal;
  std::vector<std::string> asked(choices.size());
  for (const Need& need : imports) {
    Choosing& choice = choices[need.file];
    if (choice.rival == Rival::none && asked[need.file] != need.import) {
      choice.import = asked[need.file] = need.import;
      rivals.find(need.file, choice);
      if (choice.rival == Rival::same_content) {
        equal.push_back(need.file);
      }
    }
  }
  for (const std::size_t file : equal) {
    const bool needs_its_own = for_jvm && site.variant.files[file].jni;
    choices[file].objection = std::max(rivals.objection_to(file, choices),
                                       needs_its_own ? Objection::jni : Objection::none);
  }
}

std::optional<Hindrance> first_hindrance(const std::vector<std::size_t>& roots, Linker& linker,
                                         const Choices& choices) {
  for (const std::size_t root : roots) {
    if (std::optional<Hindrance> hindrance = linker.hindrance(root, choices)) {
      return hindrance;
    }
  }
  return std::nullopt;
}

/// An equal copy may be ruled out only by what it depends on, and then that is the news.
std::size_t culprit(const Variant& variant, std::size_t file, const Choices& choices) {
  const auto has_own_fault = [&](std::size_t each) {
    return choices[each].binding == Binding::ours_beside_rival &&
           (choices[each].rival != Rival::same_content ||
            choices[each].objection >= Objection::changed_data);
  };
  const std::vector<std::size_t> below = Closure(variant, {file}).files();
  const auto found = std::find_if(below.begin(), below.end(), has_own_fault);
  return has_own_fault(file) || found == below.end() ? file : *found;
}

}  // namespace

std::vector<std::size_t> weigh(const Site& site, const std::vector<std::size_t>& roots,
                               bool for_jvm, Linker& linker, Choices& choices) {
  std::vector<Need> imports;
  std::vector<std::size_t> wanted = roots;
  for (const std::size_t root : roots) {
    for (Need& need : linker.imported_by_system(root, choices)) {
      wanted.push_back(need.file);
      imports.push_back(std::move(need));
    }
  }
  const Closure closure(site.variant, wanted);
  const std::vector<std::size_t>& files = closure.files();
  const std::vector<Need> own_imports = imports_at_stake(site.variant, closure, wanted, choices);
  imports.insert(imports.end(), own_imports.begin(), own_imports.end());
  const Choices before = choices;
  find_rivals(site, imports, for_jvm, choices);

  decide(site.variant, files, Objection::none, choices);
  linker.object_to_sharing(files, choices);
  decide(site.variant, files, Objection::none, choices);
  if (first_hindrance(roots, linker, choices)) {
    decide(site.variant, files, Objection::other_data, choices);
    if (const std::optional<Hindrance> hindrance = first_hindrance(roots, linker, choices)) {
      const std::size_t file = culprit(site.variant, hindrance->file, choices);
      throw refusal_of_rival(site, file, choices[file], closure.chain_to(file), hindrance->why);
    }
  }
  for (const std::size_t file : files) {
    if (!choices[file].uses_ours() && before[file].uses_ours()) {
      report_stand_in(site, file, choices[file], closure.chain_to(file));
    }
  }
  return files;
}

}  // namespace nb
