#include "load/elf/survey.hpp"

#include <algorithm>

#include "format/closure.hpp"

namespace nb {

class Survey::Walk {
 public:
  Walk(Survey& survey, std::size_t root, const Choices& choices)
      : survey_(survey),
        choices_(choices),
        closure_(survey.site_.variant, {root}),
        places_(choices.size()) {
    add_file(root);
  }

  Scope run() {
    for (std::size_t read = 0, completed = 0; completed < scope_.size();) {
      if (read < scope_.size()) {
        follow_imports(read++);
      } else if (const auto file = scope_[completed++].file) {
        follow_manifest(survey_.site_.variant.files[*file]);
      }
    }
    return std::move(scope_);
  }

 private:
  void follow_imports(std::size_t importer) {
    const bool is_new = scope_[importer].is_new;
    const bool is_bundled = scope_[importer].file.has_value();
    for (const std::string_view name : scope_[importer].image->imports()) {
      const std::optional<std::size_t> known = file_for(scope_[importer], name);
      // What is loaded already has its imports, and cannot bring in more of our libraries.
      if (!known || !(is_new || closure_.contains(*known))) {
        if (const os::ElfImage* image = add_system(std::string(name), is_bundled)) {
          scope_[importer].imports.push_back(image);
        }
        continue;
      }
      Member& member = scope_[add_file(*known)];
      scope_[importer].imports.push_back(member.image);
      std::vector<std::string>& names = member.imported_as;
      if (is_new && std::find(names.begin(), names.end(), name) == names.end()) {
        names.emplace_back(name);
      }
      member.imported_by_system = member.imported_by_system || (is_new && !is_bundled);
    }
  }

  /// Two folders can each have a file of that name, so the manifest has the first word.
  [[nodiscard]] std::optional<std::size_t> file_for(const Member& importer,
                                                    std::string_view name) const {
    if (importer.file) {
      for (const Need& need : survey_.site_.variant.files[*importer.file].needs) {
        if (need.import == name) {
          return need.file;
        }
      }
    }
    const auto known = survey_.files_by_name_.find(name);
    if (known == survey_.files_by_name_.end()) {
      return std::nullopt;
    }
    const std::vector<std::size_t>& files = known->second;
    const auto needed = std::find_if(files.begin(), files.end(),
                                     [&](std::size_t file) { return closure_.contains(file); });
    return needed == files.end() ? files.front() : *needed;
  }

  void follow_manifest(const File& file) {
    for (const Need& need : file.needs) {
      add_file(need.file);
    }
    for (const SystemNeed& need : file.system) {
      add_system(need.name, true);
    }
  }

  std::size_t add_file(std::size_t file) {
    if (!places_[file]) {
      places_[file] = scope_.size();
      const Choosing& choice = choices_[file];
      Member& member = scope_.emplace_back();
      member.file = file;
      member.image =
          choice.uses_ours() ? &survey_.image_of(file) : &survey_.image_of(*choice.loaded_rival);
      member.listed = choice.uses_ours() ? survey_.site_.path_of(file) : choice.import;
      member.is_new = choice.uses_ours() && !choice.settled;
    }
    return *places_[file];
  }

  const os::ElfImage* add_system(const std::string& name, bool for_bundled) {
    const std::optional<Member>& member = survey_.system_member(name);
    if (!member) {
      return nullptr;
    }
    if (system_.insert(member->image).second) {
      scope_.push_back(*member);
      if (for_bundled && member->listed.empty()) {  // our library lacks the run path that finds it
        scope_.back().listed = member->image->path();
      }
    }
    return member->image;
  }

  Survey& survey_;
  const Choices& choices_;
  const Closure closure_;
  std::vector<std::optional<std::size_t>> places_;
  std::set<const os::ElfImage*> system_;
  Scope scope_;
};

Survey::Survey(const Site& site) : site_(site) {
  for (std::size_t index = 0; index < site.variant.files.size(); ++index) {
    for (std::string& name : site.variant.bare_names(site.variant.files[index])) {
      files_by_name_[std::move(name)].push_back(index);
    }
  }
}

Scope Survey::scope_of(std::size_t root, const Choices& choices) {
  return Walk(*this, root, choices).run();
}

const os::ElfImage& Survey::image_of(std::size_t file) {
  const auto [known, is_new] = own_.try_emplace(file);
  if (!is_new) {
    return known->second;
  }
  if (std::optional<os::ElfImage> image = os::ElfImage::of_file(site_.path_of(file))) {
    known->second = std::move(*image);
  } else if (std::optional<os::Library> loaded = os::Library::find_loaded(site_.path_of(file))) {
    known->second = os::ElfImage::of(held_.emplace_back(std::move(*loaded)));  // its file is gone
  }
  return known->second;
}

const os::ElfImage& Survey::image_of(const os::Library& library) {
  const auto [known, is_new] = loaded_.try_emplace(library.native_handle());
  if (is_new) {
    known->second = os::ElfImage::of(library);
  }
  return known->second;
}

std::vector<const os::ElfImage*> Survey::tree_of(const os::Library& library) {
  std::vector<const os::ElfImage*> tree{&image_of(library)};
  for (std::size_t next = 0; next < tree.size(); ++next) {
    for (const std::string_view name : tree[next]->imports()) {
      const std::optional<Member>& member = system_member(std::string(name));
      if (member && !member->is_new && std::count(tree.begin(), tree.end(), member->image) == 0) {
        tree.push_back(member->image);
      }
    }
  }
  return tree;
}

const std::set<std::string_view>& Survey::names_opened_by(const os::ElfImage& image) {
  const auto [known, is_new] = opened_.try_emplace(&image);
  if (is_new && image.calls_dlopen()) {
    known->second = image.library_names();
  }
  return known->second;
}

const std::optional<Member>& Survey::system_member(const std::string& name) {
  const auto [known, is_new] = system_.try_emplace(name);
  if (!is_new) {
    return known->second;
  }
  if (std::optional<os::Library> loaded = os::Library::find_loaded(name)) {
    Member& member = known->second.emplace();
    member.image = &image_of(held_.emplace_back(std::move(*loaded)));
    member.listed = name;
  } else if (const os::Place* place = site_.system.awaited(name)) {
    Member& member = known->second.emplace();
    member.image =
        &awaited_.emplace(place->path, os::ElfImage::of_file(place->path).value_or(os::ElfImage()))
             .first->second;
    if (place->way != os::Place::Way::by_importer) {
      member.listed = place->way == os::Place::Way::by_name ? name : place->path;
    }
    member.is_new = true;
  }
  return known->second;
}

}  // namespace nb
