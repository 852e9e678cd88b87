#include "util/glob.hpp"

#include <algorithm>
#include <map>

#include "util/unicode.hpp"

namespace nb::pack {
namespace {

using Characters = std::u32string_view;

std::u32string characters_or_bytes(std::string_view text) {
  return characters_of(text).value_or(std::u32string(text.begin(), text.end()));
}

/// Returns whether `set`, the inside of a bracket expression like "a-z[:digit:]", has a character.
bool is_in_set(Characters set, char32_t character) {
  static const std::map<Characters, Characters> classes{
      {U"[:alpha:]", U"a-zA-Z"}, {U"[:alnum:]", U"a-zA-Z0-9"},   {U"[:digit:]", U"0-9"},
      {U"[:lower:]", U"a-z"},    {U"[:upper:]", U"A-Z"},         {U"[:xdigit:]", U"0-9a-fA-F"},
      {U"[:space:]", U" \t-\r"}, {U"[:punct:]", U"!-/:-@[-`{-~"}};
  bool found = false;
  while (!set.empty() && !found) {
    const auto named = classes.find(set.substr(0, set.find(U":]") + 2));
    const bool is_range = set.size() >= 3 && set[1] == '-';
    if (named != classes.end()) {
      found = is_in_set(named->second, character);
      set.remove_prefix(named->first.size());
    } else {
      found = set[0] <= character && character <= set[is_range ? 2 : 0];
      set.remove_prefix(is_range ? 3 : 1);
    }
  }
  return found;
}

/// Matches one character against the first item of `glob`. Returns the item's length, or 0 if it
/// does not match.
std::size_t matching_item(Characters glob, char32_t character) {
  if (glob.starts_with('[')) {
    const bool negated = glob.starts_with(U"[!") || glob.starts_with(U"[^");
    const std::size_t start = negated ? 2 : 1;
    std::size_t end = glob.find(']', start + 1);  // a ']' that comes first is a member
    // The ']' that ends a class such as "[:digit:]" does not close the bracket expression.
    while (end != Characters::npos && glob[end - 1] == ':' && glob.rfind(U"[:", end) < end - 2) {
      end = glob.find(']', end + 1);
    }
    if (end != Characters::npos) {
      return is_in_set(glob.substr(start, end - start), character) != negated ? end + 1 : 0;
    }
  }
  if (glob.starts_with('\\')) {
    return glob.substr(1).starts_with(character) ? 2 : 0;
  }
  return glob.starts_with('?') || glob.starts_with(character) ? 1 : 0;
}

bool has_wildcard(std::string_view text) {
  return text.find_first_of("*?[\\") != std::string_view::npos;
}

void add_matches(const Path& folder, const std::string& glob, std::vector<Path>& matches) {
  if (!has_wildcard(glob)) {
    matches.push_back(folder / glob);
    return;
  }
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator(folder / ".", unreadable)) {
    const std::string name = text_of(entry.path().filename());
    if ((!name.starts_with('.') || glob.starts_with('.')) && matches_glob(glob, name)) {
      matches.push_back(folder / name);
    }
  }
}

}  // namespace

bool matches_glob(std::string_view glob, std::string_view text) {
  if (!has_wildcard(glob)) {
    return glob == text;
  }
  const std::u32string pattern = characters_or_bytes(glob);
  const std::u32string subject = characters_or_bytes(text);
  // After a mismatch, let the last star consume one more character and try again. Earlier stars
  // never need to backtrack.
  std::size_t item = 0;
  std::size_t after_star = Characters::npos;
  for (std::size_t place = 0, retry = 0; place < subject.size();) {
    const Characters rest = Characters(pattern).substr(item);
    if (rest.starts_with('*')) {
      after_star = ++item;
      retry = place;
    } else if (const std::size_t length = matching_item(rest, subject[place]); length > 0) {
      item += length;
      ++place;
    } else if (after_star == Characters::npos) {
      return false;
    } else {
      item = after_star;
      place = ++retry;
    }
  }
  return pattern.find_first_not_of('*', item) == Characters::npos;
}

std::string literal_glob(std::string_view text) {
  std::string glob;
  for (const char c : text) {
    const bool is_special = has_wildcard({&c, 1}) || c == ',';
    glob += is_special ? std::string{'[', c, ']'} : std::string{c};
  }
  return glob;
}

std::vector<std::string> globs_in(std::string_view list) {
  std::vector<std::string> globs(1);
  bool is_in_brackets = false;
  for (const char c : list) {
    is_in_brackets = c == '[' || (is_in_brackets && c != ']');
    if (c == ',' && !is_in_brackets) {
      globs.emplace_back();
    } else {
      globs.back() += c;
    }
  }
  return globs;
}

std::vector<Path> expand_glob(const Path& base, const std::string& pattern,
                              std::vector<Path>* searched) {
  std::vector<Path> paths{Path(pattern).has_root_path() ? base / Path(pattern).root_path() : base};
  bool past_wildcard = false;
  for (const Path& part : Path(pattern).relative_path()) {
    std::vector<Path> matches;
    past_wildcard = past_wildcard || has_wildcard(text_of(part));
    for (const Path& folder : paths) {
      if (searched != nullptr && past_wildcard && is_folder(folder / ".")) {
        searched->push_back(folder.empty() ? "." : folder);
      }
      add_matches(folder, text_of(part), matches);
    }
    paths = std::move(matches);
  }
  std::erase_if(paths, [](const Path& path) { return !is_present(path); });
  std::sort(paths.begin(), paths.end());
  return paths;
}

std::vector<Path> with_globs_expanded(const std::vector<Path>& paths, std::vector<Path>* searched) {
  std::vector<Path> expanded;
  for (const Path& path : paths) {
    std::vector<Path> matches =
        is_present(path) ? std::vector<Path>() : expand_glob({}, text_of(path), searched);
    if (matches.empty()) {
      matches = {path};
    }
    expanded.insert(expanded.end(), matches.begin(), matches.end());
  }
  return expanded;
}

}  // namespace nb::pack
