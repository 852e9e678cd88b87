// What a host keeps, and what it cannot take, when it has the symbols or the names of a bundle's.
#include "os/linux/stub.hpp"
#include "support/workspace.hpp"

using namespace test;
TEST_SUITE_BEGIN("unsanitized");

namespace {

/// Builds ./host from `source`, which may export symbols. It loads app.nbundle and calls run().
void build_host(const std::string& source, const Words& link = {}) {
  write_file("host.cpp", source + R"(
    #include <nativebundle/nativebundle.h>
    #include <stdio.h>
    int main() {
      nb_bundle* bundle;
      nb_library* top;
      void* run;
      nb_error* error = nb_open("app.nbundle", 0, &bundle);
      if (!error) error = nb_bundle_load(bundle, "top", &top);
      if (!error) error = nb_library_symbol(top, "run", &run);
      return error ? puts(nb_error_message(error)) : !printf("%d", ((int (*)())run)());
    })");
  output_of(Words{"g++", "-std=c++17", "-w", "-rdynamic", "-I" + built("SOURCE") + "/include",
                  "host.cpp", built("RUNTIME"), "-o", "host", "-Wl,--no-as-needed,-rpath,$ORIGIN"} +
            link);
}

std::string run_host(const Words& environment = {}) {
  return output_of(Words{"env", "NATIVEBUNDLE_TMPDIR=tmp"} + environment + Words{"./host"});
}

/// A malloc that answers a request for 4242 bytes with `mark`.
std::string allocator(int mark) {
  return R"(extern "C" void* __libc_malloc(unsigned long);
            extern "C" void* malloc(unsigned long size) noexcept {
              return size == 4242 ? (void*))" +
         std::to_string(mark) + " : __libc_malloc(size); }\n";
}

/// libtop.so's run() gives `expression`.
void pack_top(const std::string& expression, const std::string& before, const Words& link) {
  cpp_library("lib/libtop.so", before + "\nextern \"C\" int run() { return " + expression + "; }",
              link + Words{"-fno-builtin"});
  pack({"lib", "--strict", "-o", "app.nbundle"});
}

/// Functions f0() to f<count - 1>(), which give `value`.
std::string functions(int count, int value) {
  std::string source;
  for (int number = 0; number < count; ++number) {
    source += "extern \"C\" int f" + std::to_string(number) + "() { return " +
              std::to_string(value) + "; }\n";
  }
  return source;
}

}  // namespace

TEST_CASE_FIXTURE(Workspace, "a bundle allocates as its host does although it has an allocator") {
  cpp_library("lib/liballoc.so", allocator(7));
  pack_top("(long)malloc(4242) % 4096 == 1 && environ[0]",
           "#include <stdlib.h>\n#include <unistd.h>", {"lib/liballoc.so"});
  cpp_library("libhosts.so", allocator(1));
  Words environment;
  SUBCASE("the program's") { build_host(allocator(1)); }
  SUBCASE("one that the program imports") { build_host("", {"libhosts.so"}); }
  SUBCASE("a preloaded one") {
    build_host("");
    environment = {"LD_PRELOAD=./libhosts.so"};
  }
  CHECK(run_host(environment) == "1");
}

TEST_CASE_FIXTURE(Workspace, "a program overrides a hook and loses with a whole other copy") {
  const std::string shared = "inline int& counter() { static int value; return value; }\n";
  cpp_library("lib/libdep.so.1", functions(6, 2));
  pack_top("f0() * 1000 + f5() * 100 + ++counter() * 10 + (environ[0] && (long)malloc(4242) == 1)",
           "#include <stdlib.h>\n#include <unistd.h>\nextern \"C\" int f0(), f5();" + shared,
           {"lib/libdep.so.1"});
  const std::string program =
      allocator(1) + shared + "#include <unistd.h>\nint start = environ ? counter() = 4 : 0;\n";
  build_host(program + functions(1, 9));
  CHECK(run_host() == "9251");
  build_host(program + functions(4, 9));
  CHECK(run_host() == "2251");
}

TEST_CASE_FIXTURE(Workspace, "a program's copy of its own library's variable overrides nothing") {
  cpp_library("libdep.so.1", "int value = 1;" + functions(1, 1));
  cpp_library("lib/libdep.so.1", "int value = 2;" + functions(1, 2));
  pack_top("value * 10 + address()",
           "extern int value; extern \"C\" int f0(); int (*address)() = f0;", {"lib/libdep.so.1"});
  build_host("extern int value; extern \"C\" int f0(); long used = value + (long)f0;",
             {"libdep.so.1", "-no-pie", "-fno-pie"});
  CHECK(run_host() == "22");
}

TEST_CASE_FIXTURE(Workspace, "a bundle shares its C++ statics with a library that it imports") {
  const std::string shared = "inline int& counter() { static int value; return value; }\n";
  cpp_library("libsdk.so", shared + "int start = counter() = 4;",
              {"-Wl,--no-as-needed", "-lstdc++"});
  cpp_library("libtop.so", shared + "extern \"C\" int run() { return counter(); }", {"libsdk.so"});
  pack({"libtop.so", "--system", "libsdk.so", "--system-search", here, "-o", "app.nbundle"});
  SUBCASE("which the program has loaded") { build_host("", {"libsdk.so"}); }
  SUBCASE("which comes with the bundle") { build_host(""); }
  CHECK(run_host() == "4");
}

TEST_CASE_FIXTURE(Workspace, "a bundled wrapper finds the C library's function with RTLD_NEXT") {
  cpp_library("lib/libwrap.so",
              "#include <dlfcn.h>\nint next() { return !!dlsym(RTLD_NEXT, \"puts\"); }");
  pack_top("next()", "int next();", {"lib/libwrap.so"});
  build_host("");
  CHECK(run_host() == "1");
}

TEST_CASE_FIXTURE(Workspace, "a library's own dlopen gets its sibling and leaves the name free") {
  for (const auto& [folder, value] : {std::pair<std::string, int>{"lib", 2}, {"hosts", 1}}) {
    top_and_dep(folder, value);
  }
  library("lib/libopener.so", R"(
    #include <dlfcn.h>
    #include <stdio.h>
    void run(void) { printf("opened %d\n", ((int (*)(void))dlsym(dlopen("libtop.so", 2), "top"))()); })");
  library("lib/libuser.so", "", {"lib/libtop.so"});
  pack({"lib", "-o", "app.nbundle"});
  for (const std::string scope : {"dlopen=libtop.so", "dlopen-global=libtop.so"}) {
    for (const Words& steps : {Words{scope, "open=app.nbundle", "call=opener:run"},
                               Words{"open=app.nbundle", "call=opener:run", scope}}) {
      const Result result = run(probe(steps, {"LD_LIBRARY_PATH=hosts"}));
      CHECK(count_of(result.out, "top 1\n") == 1);
      CHECK_HAS(result.out, "opened 2\n");
      CHECK(result.err == "");
    }
  }
}

TEST_CASE_FIXTURE(Workspace,
                  "a library's own dlopen still follows its run path and says why it fails") {
  library("vendor/libvendor.so", "");
  library("lib/libbroken.so", "extern int missing; int get(void) { return missing; }");
  library("lib/libtop.so", R"(
    #include <dlfcn.h>
    #include <stdio.h>
    void run(void) {
      printf("vendor %d\n", dlopen("libvendor.so", RTLD_NOW) != 0);
      printf("loaded %d\n", dlopen("libbroken.so", RTLD_NOW | RTLD_NOLOAD) != 0);
      puts(dlopen("$ORIGIN/libbroken.so", RTLD_NOW) ? "" : dlerror());
    })",
          {"-Wl,-rpath," + here + "/vendor"});
  pack({"lib", "--plugin", "libbroken.so", "-o", "app.nbundle"});
  const std::string out = output_of(probe({"load=app.nbundle", "call=top:run"}));
  CHECK_HAS(out, "vendor 1\nloaded 0\n");
  CHECK_HAS(out, "/libbroken.so: undefined symbol: missing");
}

TEST_CASE_FIXTURE(Workspace, "a module gets its opener's libraries and the host keeps its own") {
  top_and_dep("hosts", 1);
  library("hosts/libtop.so",
          R"(int dep(void), printf(); void run(void) { printf("host %d\n", dep()); })",
          {"hosts/libdep.so.1"});
  library("lib/libdep.so.1", "int dep(void) { return 2; }");
  library("lib/libapp.so", R"(
    #include <dlfcn.h>
    #include <stdio.h>
    #include <stdlib.h>
    void run(void) {
      void* module = dlopen(getenv("MODULE"), RTLD_LAZY | RTLD_GLOBAL);
      printf("module %d\n", module ? ((int (*)(void))dlsym(RTLD_DEFAULT, "start"))() : 0);
    })",
          {"lib/libdep.so.1", "-D_GNU_SOURCE"});
  const std::string start = "int dep(void); int start(void) { return dep(); }";
  library("libmodule.so", start, {"lib/libapp.so", "lib/libdep.so.1"});
  library("libdriver.so", start, {"lib/libdep.so.1"});
  pack({"lib", "--plugin", "libdriver.so", "-o", "app.nbundle"});
  const Words host{"dlopen=libtop.so", "host-call=run"};
  const Words bundle{"load=app.nbundle", "call=app:run"};
  for (const auto& [module, value] : {std::pair<std::string, std::string>{"./libmodule.so", "2"},
                                      {"libdriver.so", "2"},
                                      {"./libdriver.so", "1"}}) {
    for (const Words& steps : {host + bundle, bundle + host}) {
      const std::string out =
          output_of(probe(steps, {"LD_LIBRARY_PATH=hosts", "MODULE=" + module}));
      CHECK(line_after(out, "module ") == value);
      CHECK(line_after(out, "host ") == "1");
    }
  }
  CHECK_HAS(output_of(probe(bundle, {"MODULE=./libmodule.so"})), "module 2\n");
}

TEST_CASE_FIXTURE(Workspace,
                  "a dependency that its bundle makes global never splits a host in two") {
  const auto dep = [](const std::string& value) {
    return "int part(void) { return " + value + "; } int dep(void) { return 10 * part() + " +
           value + "; }";
  };
  library("hosts/libdep.so.1", dep("1"), {"-Wl,-z,lazy", "-fsemantic-interposition"});
  library("hosts/libtop.so", R"(
    #include <dlfcn.h>
    #include <stdio.h>
    static void* dep;
    void start(void) { dep = dlopen("libdep.so.1", RTLD_LAZY); }
    void run(void) { printf("host %d\n", ((int (*)(void))dlsym(dep, "dep"))()); })");
  library("lib/libdep.so.1", dep("2"));
  library("lib/libapp.so", R"(
    #include <dlfcn.h>
    void run(void) { dlopen("libdep.so.1", RTLD_LAZY | RTLD_GLOBAL); })",
          {"lib/libdep.so.1"});
  const auto hosts_value = [&](const Words& first, const Words& second) {
    const Words steps = Words{"dlopen=libtop.so"} + first + second + Words{"host-call=run"};
    return line_after(output_of(probe(steps, {"LD_LIBRARY_PATH=hosts"})), "host ");
  };
  const Words host{"host-call=start"};
  const Words bundle{"load=app.nbundle", "call=app:run"};
  pack({"lib", "-o", "app.nbundle"});
  CHECK(hosts_value(host, bundle) == "11");
  CHECK(hosts_value(bundle, host) == "22");
  pack({"lib", "--isolate", "-o", "app.nbundle"});
  CHECK(hosts_value(bundle, host) == "11");
}

TEST_CASE_FIXTURE(Workspace,
                  "a shared library keeps its bindings when its first bundle is closed") {
  library("lib/libbase.so", "int base(void) { return 2; }");
  library("lib/libdep.so", "int base(void); int dep(void) { return base(); }",
          {"lib/libbase.so", "-Wl,-z,lazy"});
  library("lib/libtop.so",
          "int dep(void); int printf(const char*, ...); void run(void) { printf(\"got %d\\n\", "
          "dep()); }",
          {"lib/libdep.so"});
  library("libhosts.so", "int base(void) { return 1; }");
  pack({"lib", "-o", "app.nbundle"});
  CHECK_HAS(output_of(probe({"load=app.nbundle", "load=app.nbundle", "dlopen-global=./libhosts.so",
                             "close-first", "call=top:run"})),
            "got 2\n");
}

TEST_CASE_FIXTURE(Workspace, "under a sanitizer a later global library takes over no call") {
  // The runtime recognises a sanitizer by this symbol.
  library("libsanitizer.so", "void __interceptor_dlopen(void) {}");
  library("libhosts.so", "int dep(void) { return 1; }");
  library("lib/libdep.so", "int dep(void) { return 2; }");
  std::string more;
  Words later{"dlopen-global=./libhosts.so"};
  SUBCASE("all its functions exist") {}
  SUBCASE("one that lacks a function still loads") {
    more = "int absent(void); int unused(void) { return absent(); }";
    later = {};
  }
  library("lib/libtop.so",
          R"(int dep(void), printf(); void run(void) { printf("got %d\n", dep()); })" + more,
          {"lib/libdep.so", "-Wl,-z,lazy"});
  pack({"lib", "-o", "app.nbundle"});
  CHECK_HAS(output_of(probe(Words{"load=app.nbundle"} + later + Words{"call=top:run"},
                            {"LD_PRELOAD=./libsanitizer.so"})),
            "got 2\n");
}

TEST_CASE_FIXTURE(Workspace, "the files outlast the destructors of the libraries and of the host") {
  library("lib/liblate.so", "");
  library("lib/libtop.so", R"(
    #include <dlfcn.h>
    #include <stdio.h>
    static void* open_late(void) { void* late = dlopen("liblate.so", RTLD_NOW); return late; }
    int run(void) { return 0; }
    void finish(void) { printf(" host %d", open_late() != 0); }
    __attribute__((destructor)) static void stop(void) {
      Dl_info own;
      dladdr(stop, &own);
      printf(" library %d", fopen(own.dli_fname, "r") != 0);
    })",
          {"-D_GNU_SOURCE"});
  pack({"lib", "--plugin", "liblate.so", "-o", "app.nbundle"});
  build_host(R"(
    #include <dlfcn.h>
    struct Engine {
      ~Engine() { ((void (*)())dlsym(dlopen("libtop.so", RTLD_LAZY | RTLD_NOLOAD), "finish"))(); }
    } engine;
  )");
  CHECK(run_host() == "0 host 1 library 1");
  CHECK(names_in("tmp") == Words{});
}

TEST_CASE_FIXTURE(Workspace, "a small plug-in needs no stub unless the host could take from it") {
  const std::string counts_stubs = R"(
    #define _GNU_SOURCE
    #include <link.h>
    #include <stdio.h>
    #include <string.h>
    static int add(struct dl_phdr_info* each, size_t size, void* count) {
      *(int*)count += strstr(each->dlpi_name, ".nb-stub-") != 0;
      return 0;
    }
    int value(void) { return 1; }
    void report(void) {
      int stubs = 0;
      dl_iterate_phdr(add, &stubs);
      printf("value %d, %s\n", value(), stubs ? "stubs" : "no stubs");
      fflush(stdout);
    })";
  library("libhosts.so", "int value(void) { return 2; }");
  const std::string global = "dlopen-global=" + here + "/libhosts.so";
  Words steps{"open=app.nbundle", "request=small", global};
  std::string more;
  std::string expected = "value 1, stubs\n";
  SUBCASE("the host's namesake comes later") { expected = "value 1, no stubs\n"; }
  SUBCASE("the host's namesake comes first") { std::swap(steps[1], steps[2]); }
  SUBCASE("it lacks a function that it never calls") {
    more = "int absent(void); int unused(void) { return absent(); }";
  }
  library("libsmall.so", counts_stubs + more);
  pack({"libsmall.so", "-o", "app.nbundle"});
  CHECK_HAS(output_of(probe(steps + Words{"call=small:report"})), expected);
}

TEST_CASE_FIXTURE(Workspace, "a stub is marked as fit for the shadow stack") {
  write_file("stub", nb::os::Stub().bytes());
  const std::string headers = output_of({"readelf", "--segments", "--notes", "--wide", "stub"});
  CHECK_HAS(headers, "GNU_PROPERTY ");
  CHECK_HAS(headers, "x86 feature: IBT, SHSTK");
}
