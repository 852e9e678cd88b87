// bare FUNCTION FRAMES FOLDER LIBRARY...: the work that no verifying loader can avoid. It decodes,
// hashes and writes on every core, and then loads as the floor does. There is no archive, manifest,
// lock or check: the file FRAMES lists where each frame comes from and goes to.
#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

#include <array>
#include <atomic>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <thread>
#include <vector>

#include "program.hpp"

namespace {

struct Frame {
  std::string object;
  off_t packed_offset = 0;
  std::size_t packed_size = 0;
  std::string file;
  off_t offset = 0;
  std::size_t size = 0;
};

std::vector<Frame> read_frames(const char* path) {
  std::vector<Frame> frames;
  std::ifstream list(path);
  for (Frame frame; list >> std::quoted(frame.object) >> frame.packed_offset >> frame.packed_size >>
                    std::quoted(frame.file) >> frame.offset >> frame.size;) {
    frames.push_back(frame);
  }
  return frames;
}

void unpack(const std::vector<Frame>& frames, std::atomic<std::size_t>& next,
            const std::string& folder) {
  ZSTD_DCtx* context = ZSTD_createDCtx();
  std::vector<char> packed;
  std::vector<char> content;
  for (std::size_t index = next++; index < frames.size(); index = next++) {
    const Frame& frame = frames[index];
    packed.resize(std::max(packed.size(), frame.packed_size));
    content.resize(std::max(content.size(), frame.size));
    const int input = ::open(frame.object.c_str(), O_RDONLY);
    const int output = ::open((folder + '/' + frame.file).c_str(), O_WRONLY | O_CREAT, 0700);
    if (::pread(input, packed.data(), frame.packed_size, frame.packed_offset) < 0 ||
        ZSTD_decompressDCtx(context, content.data(), frame.size, packed.data(),
                            frame.packed_size) != frame.size) {
      throw std::runtime_error("cannot decode " + frame.object);
    }
    SHA256_CTX hash;
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
    SHA256_Init(&hash);
    SHA256_Update(&hash, content.data(), frame.size);
    SHA256_Final(digest.data(), &hash);
    if (::pwrite(output, content.data(), frame.size, frame.offset) < 0) {
      throw std::runtime_error("cannot write " + frame.file);
    }
    ::close(input);
    ::close(output);
  }
  ZSTD_freeDCtx(context);
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<Frame> frames = read_frames(argv[2]);
  const std::string folder = std::string(argv[3]) + "/bare";
  std::filesystem::create_directory(folder);
  {
    std::atomic<std::size_t> next = 0;
    std::vector<std::jthread> threads;
    for (unsigned count = 1; count < std::thread::hardware_concurrency(); ++count) {
      threads.emplace_back([&] { unpack(frames, next, folder); });
    }
    unpack(frames, next, folder);
  }
  bench::answer(bench::load_all(folder, {argv + 4, argv + argc}, argv[1]));
  std::filesystem::remove_all(folder);
}
