// The order that nbpack records to speed up the symbol lookups of a large group.
#include "support/manifests.hpp"

using namespace test;
TEST_SUITE_BEGIN("unsanitized");

TEST_CASE_FIXTURE(Workspace, "a quicker order shows RTLD_NEXT no library that came before") {
  // Many lookups end in libheavy.so, which comes after many other libraries.
  std::string table;
  for (int number = 0; number < 8000; ++number) {
    table += replaced("int bN; int* pN = &bN;\n", "N", std::to_string(number));
  }
  library("lib/libheavy.so", table);
  library("libfiller.so", "");
  library("lib/libearly.so", "int early_hook;");
  library("lib/libasker.so", printing("next", R"(!!dlsym((void*)-1, "early_hook"))",
                                      "void* dlsym(void*, const char*);"));
  Words imports{"lib/libearly.so", "lib/libasker.so"};
  for (int number = 10; number < 50; ++number) {
    const std::string name = "libfill" + std::to_string(number) + ".so";
    write_file("lib/" + name, replaced(read_file("libfiller.so"), "libfiller.so", name));
    imports.push_back("lib/" + name);
  }
  // The runtime reorders only the libraries that come after the entry's import of libc.
  library("lib/libmiddle.so", "", imports + Words{"lib/libheavy.so"});
  library("lib/libtop.so", "", {"lib/libmiddle.so"});

  pack({"lib/libtop.so", "-o", "app.nbundle"});
  REQUIRE(!file_named(variant_of(), "libtop.so").search_order.empty());
  CHECK_HAS(output_of(probe({"load=app.nbundle"})), "next 0\n");
}
