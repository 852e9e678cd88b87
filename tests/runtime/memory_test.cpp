// nbpack writes frames of 1 MiB, but the format lets another writer choose.
#include "support/manifests.hpp"
#include "write/manifest_json.hpp"

using namespace test;
TEST_SUITE_BEGIN("unsanitized");

TEST_CASE_FIXTURE(Workspace, "frames of any size unpack in under 64 MB") {
  top_and_dep("lib");
  write_file("blob", "");
  pack({"lib", "--data", "blob", "--name", "app", "-o", "app"});
  nb::Manifest manifest = nb::parse_manifest(read_file("app/" + manifest_path("app")));
  nb::Content& content = manifest.variants.at(0).files.back().content;

  for (const std::size_t size : {3'400'000UL, 5'100'000UL, nb::limits::frame_bytes}) {
    CAPTURE(size);
    const std::string bytes = noise(size);
    write_file("frame", bytes);
    const std::string packed = output_of({"zstd", "-1c", "frame"});
    content.frames.assign(100'000'000 / size,
                          {size, packed.size(), nb::sha256(std::as_bytes(std::span(bytes)))});
    content.size = size * content.frames.size();
    write_file("app/" + nb::Location{"app", "linux-x64"}.object(content.object),
               nb::joined(Words(content.frames.size(), packed), ""));
    write_file("app/" + manifest_path("app"), nb::pack::manifest_text(manifest));

    Child host(probe({"load=app", "wait"}));
    host.await_ready();
    const std::string status = read_file("/proc/" + std::to_string(host.id()) + "/status");
    CHECK(std::stol(line_after(status, "VmHWM:")) * 1024 < 64'000'000);
  }
}
