#include "read/stand_ins.hpp"

#include <map>

namespace nb::pack {
namespace {

namespace fs = std::filesystem;

struct StandIn {
  Path next;
  Path end;
};

std::map<Path, StandIn>& stand_ins() {
  static std::map<Path, StandIn> all;
  return all;
}

Path behind_stand_ins(const Path& real) {
  if (stand_ins().empty()) {
    return real;
  }
  Path place;
  for (const Path& part : real) {
    if (const auto found = stand_ins().find(place /= part); found != stand_ins().end()) {
      place = found->second.end;
    }
  }
  return place;
}

const StandIn* stand_in_at(const Path& path) {
  if (stand_ins().empty()) {
    return nullptr;
  }
  std::error_code ignored;
  const auto found =
      stand_ins().find(behind_links(path.parent_path() / ".", ignored) / path.filename());
  return found == stand_ins().end() ? nullptr : &found->second;
}

}  // namespace

void add_stand_in(const Path& link, const Path& next, const Path& end) {
  stand_ins()[link] = {next, end};
}

bool is_link(const Path& path) {
  std::error_code ignored;
  return fs::is_symlink(path, ignored) || stand_in_at(path) != nullptr;
}

Path link_target(const Path& path, std::error_code& error) {
  const StandIn* link = stand_in_at(path);
  if (link == nullptr) {
    return fs::read_symlink(path, error);
  }
  return link->next.lexically_relative(fs::canonical(path.parent_path(), error));
}

Path behind_links(const Path& path) { return behind_stand_ins(fs::canonical(path)); }

Path behind_links(const Path& path, std::error_code& error) {
  return behind_stand_ins(fs::canonical(path, error));
}

}  // namespace nb::pack
