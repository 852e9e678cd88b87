#include "load/clash.hpp"

#include "base/text.hpp"
#include "format/elf_names.hpp"
#include "format/platform.hpp"
#include "load/rivals.hpp"
#include "os/host.hpp"

namespace nb {
namespace {

std::string both_copies(const Site& site, std::size_t file, const os::Library& loaded) {
  return detail("loaded", printable(loaded.path())) +
         detail("bundled", printable(site.path_of(file)));
}

const char* objection_text(Objection objection) {
  if (objection == Objection::overridden) {
    return "only one of the two bundles overrides a symbol that it uses";
  }
  return objection == Objection::other_data || objection == Objection::changed_data
             ? "it has other data or plug-ins beside it"
             : "it runs over another copy of a dependency";
}

std::string describe_clash(const Site& site, std::size_t file, const Choosing& choice,
                           const std::string& chain) {
  const std::string name =
      printable(is_isolated_name(choice.import) ? site.variant.files[file].name : choice.import);
  const char* origin = choice.rival == Rival::from_a_bundle ? "another bundle" : "the system";
  return (choice.rival == Rival::same_content
              ? "an equal " + name + " is already loaded, but " + objection_text(choice.objection)
              : "a different " + name + " is already loaded, from " + origin) +
         both_copies(site, file, *choice.loaded_rival) + detail("needed by", chain);
}

std::string clash_remedy(Rival rival) {
  const std::string side_by_side = is_linux(os::platform())
                                       ? "pack with nbpack build --isolate"
                                       : "give each version of the library a name of its own";
  return side_by_side + ", so that both can be loaded" +
         (rival == Rival::from_system ? "; or load the bundle before the system's copy"
                                      : "; or restart the process, and load only one");
}

}  // namespace

void warn_or_refuse(const Site& site, const std::string& clash, const std::string& result,
                    const std::string& fix) {
  if (site.settings.refuse_system_copies) {
    throw Error(NB_CLASH, clash + detail("fix", fix));
  }
  site.settings.log.warn(clash + detail("result", result) + detail("fix", fix));
}

void report_stand_in(const Site& site, std::size_t file, const Choosing& choice,
                     const std::string& chain) {
  if (choice.rival == Rival::same_content && choice.objection <= Objection::jni) {
    site.settings.log.info("sharing " + printable(choice.loaded_rival->path()) +
                           ", which is the same as the bundled copy");
    return;
  }
  warn_or_refuse(site, describe_clash(site, file, choice, chain),
                 choice.rival == Rival::same_content ? "it is shared, since both cannot be loaded"
                                                     : "the system's copy is used",
                 clash_remedy(choice.rival));
}

Error refusal_of_rival(const Site& site, std::size_t file, const Choosing& choice,
                       const std::string& chain, const std::string& why) {
  return {NB_CLASH, describe_clash(site, file, choice, chain) + detail("not both", why) +
                        detail("fix", clash_remedy(choice.rival))};
}

void check_not_redirected(const Site& site, std::size_t file, const os::Library& loaded) {
  const Rival rival = Rivals(site).judge(loaded, file);
  if (rival == Rival::none || rival == Rival::same_content) {
    return;
  }
  const std::string clash = "the OS loaded a different " +
                            printable(site.variant.files[file].name) +
                            " in place of the bundled one" + both_copies(site, file, loaded);
  if (rival == Rival::from_a_bundle) {  // another thread was quicker
    throw Error(NB_CLASH, clash + detail("fix", clash_remedy(rival)));
  }
  warn_or_refuse(site, clash, "that copy is used",
                 "turn off what redirects the loader, such as DYLD_LIBRARY_PATH, LD_AUDIT or, on "
                 "musl, LD_LIBRARY_PATH");
}

}  // namespace nb
