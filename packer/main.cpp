// nbpack's command line: it declares each subcommand's flags, and turns exceptions into messages
// and exit statuses. The subcommands themselves are in commands/.
#include <CLI/CLI.hpp>

#include <algorithm>
#include <functional>
#include <iostream>
#include <memory>

#include "archive/unpack_input.hpp"
#include "base/text.hpp"
#include "commands/commands.hpp"
#include "host/host.hpp"

namespace nb::pack {
namespace {

constexpr int job_failed = 1;
constexpr int wrong_usage = 2;

/// Prints the footer as it is written. From version 2.5, CLI11 would wrap the examples in it.
class HelpFormatter final : public CLI::Formatter {
 public:
  HelpFormatter() { column_width(32); }

  std::string make_footer(const CLI::App* /*app*/) const override { return ""; }

  std::string make_help(const CLI::App* app, std::string name,
                        CLI::AppFormatMode mode) const override {
    return CLI::Formatter::make_help(app, std::move(name), mode) + app->get_footer() + '\n';
  }
};

/// Adds a repeatable flag, or a list of positional arguments, and calls `take` with each value.
/// Each use of a flag takes only one value, so that it does not consume the inputs after it.
CLI::Option* add_repeated(CLI::App& command, const std::string& name, const std::string& type,
                          const std::function<void(const std::string&)>& take,
                          const std::string& help) {
  const auto take_all = [take](const auto& given) { std::ranges::for_each(given, take); };
  return command.add_option_function<std::vector<std::string>>(name, take_all, help)
      ->type_name(type)
      ->allow_extra_args(!name.starts_with('-'));
}

template <typename Value>
CLI::Option* add_list(CLI::App& command, const std::string& name, const std::string& type,
                      std::vector<Value>& values, const std::string& help) {
  const auto add = [&values](const std::string& text) { values.emplace_back(text); };
  return add_repeated(command, name, type, add, help);
}

/// Adds a flag with one value. The value is assigned as text, because CLI11 would read a path with
/// operator>>, which stops at a space.
template <typename Value>
CLI::Option* add_value(CLI::App& command, const std::string& name, const std::string& type,
                       Value& value, const std::string& help) {
  const auto not_empty = [](const std::string& given) { return given.empty() ? "is empty" : ""; };
  return command
      .add_option_function<std::string>(
          name, [&value](const auto& given) { value = given; }, help)
      ->type_name(type)
      ->check(not_empty);
}

/// Adds a repeatable NAME=VALUE flag. If a name is given twice, the later value wins.
void add_variable_flag(CLI::App& command, const std::string& flag, VariableKind kind,
                       Variables& variables, const std::string& help) {
  const auto add = [flag, kind, &variables](const std::string& text) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos) {
      throw UsageError(flag + " takes NAME=VALUE, not " + in_quotes(text));
    }
    const std::string name = text.substr(0, equals);
    variables[name] = text.substr(equals + 1);
    if (const auto problem = variable_problem(name, variables[name], kind)) {
      throw UsageError(flag + ": " + *problem);
    }
  };
  add_repeated(command, flag, "NAME=VALUE", add, help);
}

/// Accepts a folder, or a path into an archive. The latter is checked when the archive is opened.
std::string check_folder(std::string& path) {
  return path_in_archive(path) ? "" : CLI::ExistingDirectory(path);
}

/// Adds a subcommand. Returns it, and the arguments that it will pass to `run`.
template <typename Arguments>
std::pair<CLI::App&, Arguments&> add_command(CLI::App& app, void (*run)(const Arguments&),
                                             const char* name, const char* help,
                                             const std::string& examples) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& command = *app.add_subcommand(name, help)->footer("Examples:\n" + examples);
  command.callback([run, arguments] { run(*arguments); });
  return {command, *arguments};
}

void add_bundle(CLI::App& command, Path& bundle) {
  add_value(command, "BUNDLE", "", bundle, "A .nbundle, .jar or .nupkg file, or a folder")
      ->required();
}

void add_dependency_flags(CLI::App& command, Recipe& flags) {
  command.option_defaults()->group("Dependencies");
  add_list(command, "-L,--library-path", "DIR", flags.common.library_path,
           "Also look for dependencies here")
      ->check(CLI::Validator(check_folder, ""));
  add_list(command, "--system", "GLOB", flags.common.system,
           "Require these libraries from the user's system; do not pack them");
  add_list(command, "--system-search", "DIR", flags.common.system_search,
           "Where to look for them on the user's machine; may use ${VARIABLE}");
  add_value(command, "--sysroot", "DIR", flags.common.sysroot,
            "Look in this root's system folders, not this machine's")
      ->check(CLI::Validator(CLI::ExistingDirectory).description(""));
  add_value(command, "--glibc", "VERSION", flags.glibc, "Fail if any file needs a later glibc")
      ->check(glibc_problem);
  add_list(command, "--exclude", "GLOB", flags.common.exclude, "Pass over these files and folders");
  add_list(command, "--platform", "ID", flags.platforms, "Pack only these platforms")
      ->check(platform_problem);
}

void add_layout_flags(CLI::App& command, Recipe& flags) {
  command.option_defaults()->group("Plug-ins, data and installs");
  add_list(command, "--plugin", "GLOB", flags.common.plugins,
           "Unpack these libraries, but load them only on request");
  add_list(command, "--data", "PATH", flags.common.data, "A file or folder to unpack beside them");
  add_list(command, "--on-demand", "GLOB", flags.common.on_demand,
           "Unpack these plug-ins and data only when they are asked for");
  add_list(command, "--alias", "NAME=FILE", flags.common.aliases,
           "Another name by which to ask for a library");
  add_value(command, "--prefix", "DIR", flags.common.prefix,
            "Keep each file below this folder at its relative path")
      ->check(CLI::Validator(check_folder, ""));
  add_list(command, "--program", "PATH", flags.common.programs,
           "An executable to pack, with all that it needs");
  add_list(command, "--global", "GLOB", flags.common.global,
           "Load these libraries with global scope, as interpreters need");
  add_variable_flag(command, "--env", VariableKind::environment, flags.common.environment,
                    "Set a variable at run time; '${BUNDLE}' is the directory");
  add_variable_flag(command, "--property", VariableKind::property, flags.common.properties,
                    "The same for a Java system property");
}

void add_edit_flags(CLI::App& command, Recipe& flags) {
  command.option_defaults()->group("Edits to the copies");
  command.add_flag("--isolate", flags.isolate, "Take no library's own name in the process");
  command.add_flag("--strip", flags.strip, "Drop the debug information of ELF files");
  command.add_flag("--clear-execstack", flags.clear_execstack,
                   "Take away a library's request for an executable stack");
  add_list(command, "--keep", "GLOB", flags.common.keep, "Never edit these libraries");
  command.add_flag("--no-repair", flags.no_repair, "Fail where a library would need a repair");
  const auto add_signer = [&flags](const std::string& text) {
    add_sign_command(flags.common.sign_commands, text, {});
  };
  add_repeated(command, "--sign-command", "COMMAND", add_signer,
               "Code-sign each Windows or macOS {file}; win= or osx= picks one");
}

void add_publishing_flags(CLI::App& command, Recipe& flags) {
  command.option_defaults()->group("Size and publishing");
  command.add_flag("--fast", flags.fast, "Start sooner, for up to a quarter more bytes");
  command
      .add_option_function<int>(
          "--level", [&flags](int level) { flags.level = level; },
          "zstd level, from 1 to 19 (default: 9)")
      ->type_name("N")
      ->check(CLI::Range(lowest_level, highest_level).description(""));
  add_list(command, "--license", "PATH", flags.licenses, "A licence of your own to carry");
  add_value(command, "--sbom", "FILE", flags.sbom, "Write a CycloneDX list of what is packed");
  add_value(command, "--description", "TEXT", flags.description, "The description of a .nupkg");
}

void add_build(CLI::App& app) {
  auto [command, arguments] = add_command(
      app, build, "build", "Pack libraries, with all that they need",
      "  nbpack build libz3java.so -o z3.jar\n"
      "  nbpack build zstd-jni.jar -o zstd-natives.jar\n"
      "  nbpack build runtimes/ -o Foo.Native.1.2.0.nupkg\n"
      "  nbpack build libnet.so -L /opt/cuda/lib64 --system 'libmpi.so.*' -o net.nbundle\n"
      "  nbpack build lib/ --plugin 'libcodec_*' --data models -o target/classes --name media\n"
      "  nbpack build -c nbpack.toml -o speech.jar");
  Recipe& flags = arguments.flags;
  add_list(command, "INPUT", "", flags.common.inputs, "Libraries, or folders or archives of them");
  add_value(command, "-o,--output", "OUT", flags.output,
            "A .nbundle, .jar or .nupkg file; anything else is a folder");
  add_value(command, "--name", "NAME", flags.name, "The bundle's name (default: OUT's stem)");
  add_value(command, "--version", "V", flags.version, "The bundle's version");
  add_value(command, "-c,--config", "FILE", arguments.config,
            "Read an nbpack.toml; flags win over it");
  command.add_flag("-q,--quiet", arguments.quiet, "Print only warnings and errors");
  add_dependency_flags(command, flags);
  add_layout_flags(command, flags);
  add_edit_flags(command, flags);
  add_publishing_flags(command, flags);
  command.option_defaults()->group("For build tools");
  command.add_flag("--strict", flags.strict, "Make warnings errors");
  add_value(command, "--depfile", "FILE", flags.depfile,
            "List the files that were read, for Make or Ninja");
  command.add_flag("--dry-run", arguments.dry_run, "Check the inputs, and write only the depfile");
}

void add_inspect(CLI::App& app) {
  auto [command, arguments] =
      add_command(app, inspect, "inspect", "Show what a bundle holds and needs",
                  "  nbpack inspect z3.jar\n"
                  "  nbpack inspect z3.jar --dot | dot -Tsvg -o z3.svg");
  add_bundle(command, arguments.bundle);
  CLI::Option* json = command.add_flag("--json", arguments.json, "Print JSON");
  command.add_flag("--dot", arguments.dot, "Print a Graphviz graph")->excludes(json);
}

void add_extract(CLI::App& app) {
  auto [command, arguments] =
      add_command(app, extract, "extract", "Unpack a bundle into a folder or a cache",
                  "  nbpack extract speech.jar -o libs --variant cpu\n"
                  "  nbpack extract speech.jar --cache /opt/app/cache");
  add_bundle(command, arguments.bundle);
  CLI::App& where = *command.add_option_group("Destination")->require_option(1);
  add_value(where, "-o,--output", "DIR", arguments.output, "Write the files here");
  add_value(where, "--cache", "DIR", arguments.cache, "Fill a cache for NATIVEBUNDLE_CACHE");
  add_value(command, "--name", "NAME", arguments.name, "Which bundle, if there are several");
  add_value(command, "--platform", "ID", arguments.platform,
            "Which platform (default: the only one, or this machine's)")
      ->check(platform_problem);
  add_value(command, "--variant", "NAME", arguments.variant,
            "Which variant (default: the first; all for a cache)");
  command.add_flag("--print-directory", arguments.print_directory,
                   "Print only the absolute path of each variant's directory");
}

void add_cache(CLI::App& app) {
  CLI::App& cache = *app.add_subcommand("cache", "Look into a cache, or clean it");
  cache.require_subcommand(1)->footer(
      "Examples:\n  nbpack cache list /opt/app/cache\n  nbpack cache prune /opt/app/cache");
  auto [list, to_list] =
      add_command(cache, list_cache, "list", "Show each entry's size and last use",
                  "  nbpack cache list /opt/app/cache");
  add_value(list, "DIR", "", to_list.cache, "The cache")->required();
  auto [prune, to_prune] =
      add_command(cache, prune_cache, "prune", "Remove the entries that no process is using",
                  "  nbpack cache prune /opt/app/cache --older-than 7");
  add_value(prune, "DIR", "", to_prune.cache, "The cache")->required();
  prune.add_option("--older-than", to_prune.older_than_days, "Keep what was used in these days")
      ->type_name("DAYS")
      ->check(CLI::Range(0, 36500).description(""));
}

void add_merge(CLI::App& app) {
  auto [command, arguments] =
      add_command(app, merge, "merge", "Merge bundles, or pick platforms from them",
                  "  nbpack merge linux.jar windows.jar -o all.jar\n"
                  "  nbpack merge all.jar --platform win-x64 -o windows.jar");
  add_list(command, "BUNDLE", "", arguments.bundles, "Their variants are preferred in this order")
      ->required();
  add_value(command, "-o,--output", "OUT", arguments.output, "As for build")->required();
  add_value(command, "--description", "TEXT", arguments.description, "As for build");
  add_value(command, "--sbom", "FILE", arguments.sbom, "As for build");
  add_list(command, "--platform", "ID", arguments.platforms, "Keep only these platforms")
      ->check(platform_problem);
}

void add_embed(CLI::App& app) {
  auto [command, arguments] =
      add_command(app, embed, "embed", "Make a Windows object file that holds a bundle",
                  "  nbpack embed calc.nbundle --symbol calc_bundle -o calc.obj");
  add_value(command, "BUNDLE", "", arguments.bundle, "A .nbundle file")->required();
  add_value(command, "-o,--output", "FILE", arguments.output, "The object file")->required();
  add_value(command, "--symbol", "NAME", arguments.symbol,
            "It defines NAME and NAME_size, for nb_open_memory")
      ->required();
  add_value(command, "--platform", "ID", arguments.platform,
            "The program's platform (default: win-x64)");
}

void add_sign(CLI::App& app) {
  auto [command, arguments] =
      add_command(app, sign, "sign", "Add an Ed25519 signature to a bundle, in place",
                  "  openssl genpkey -algorithm ed25519 -out private.pem\n"
                  "  nbpack sign plugins.nbundle --key private.pem");
  add_bundle(command, arguments.bundle);
  add_value(command, "--key", "PRIVATE.pem", arguments.key, "The private key")->required();
}

void add_verify(CLI::App& app) {
  auto [command, arguments] =
      add_command(app, verify, "verify", "Check every hash, and a signature",
                  "  openssl pkey -in private.pem -pubout -out public.pem\n"
                  "  nbpack verify plugins.nbundle --key public.pem");
  add_bundle(command, arguments.bundle);
  add_value(command, "--key", "PUBLIC.pem", arguments.key, "Require this key's signature");
}

void add_check(CLI::App& app) {
  auto [command, arguments] = add_command(
      app, check, "check", "Really load a bundle on this machine, and explain each choice",
      "  nbpack check speech.jar\n"
      "  NATIVEBUNDLE_LOG=debug nbpack check speech.jar --variant cuda");
  add_bundle(command, arguments.bundle);
  add_value(command, "--name", "NAME", arguments.name, "Which bundle, if there are several");
  add_value(command, "--variant", "NAME", arguments.variant, "Try only this variant");
}

int run(int argc, char** argv) {
  CLI::App app("Packs native libraries for a JAR, a NuGet package or a C++ program.", "nbpack");
  app.set_version_flag("--version", "nbpack " NATIVEBUNDLE_VERSION);
  app.allow_windows_style_options(false);  // On Windows too, /src/lib is a path and not an option.
  app.formatter(std::make_shared<HelpFormatter>());
  add_build(app);
  add_inspect(app);
  add_extract(app);
  add_cache(app);
  add_merge(app);
  add_embed(app);
  add_sign(app);
  add_verify(app);
  add_check(app);
  app.require_subcommand(0, 1);
  app.footer(
      "Examples:\n"
      "  nbpack build libz3java.so -o z3.jar\n"
      "  nbpack inspect z3.jar\n"
      "  nbpack check z3.jar\n\n"
      "Exit status: 0 done, 1 the job failed, 2 wrong usage.");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return wrong_usage;
  }
  if (!std::cout.flush()) {
    throw std::runtime_error("cannot write to standard output");
  }
  return 0;
}

}  // namespace
}  // namespace nb::pack

int main(int argc, char** argv) {
  using namespace nb::pack;
  host::prepare_streams();
  try {
    host::require_supported_arguments();
    return run(argc, argv);
  } catch (const UsageError& error) {
    say(std::string("error: ") + error.what() + "\nRun with --help for the usage.");
    return wrong_usage;
  } catch (const Reported&) {
    return job_failed;
  } catch (const std::filesystem::filesystem_error& error) {
    say("error: " + shown(error.path1()) + ": " + error.code().message());
    return job_failed;
  } catch (const std::exception& error) {
    say(std::string("error: ") + error.what());
    return job_failed;
  }
}
