#include "write/compress.hpp"

#include <lz4hc.h>
#include <zstd.h>

#include <algorithm>
#include <atomic>
#include <set>

#include "base/buffer.hpp"
#include "base/text.hpp"
#include "os/file.hpp"
#include "os/host.hpp"
#include "report/progress.hpp"
#include "unpack/workers.hpp"

namespace nb::pack {
namespace {

/// A frame is large enough to compress well, and small enough that all CPUs can share one library.
constexpr std::uint64_t frame_size = 1U << 20U;
constexpr unsigned most_threads = 16;

struct Object {
  Content content;
  /// Where each frame lies in the spool.
  std::vector<std::uint64_t> offsets;
  /// With --fast, each frame is also compressed with LZ4. This holds the offset in the spool and
  /// the size of each LZ4 version.
  std::vector<std::pair<std::uint64_t, std::size_t>> lz4_frames;
  std::set<std::string> platforms;  ///< The output has one copy of it for each of these.
};

class FrameEncoder {
 public:
  std::span<const std::byte> encode_zstd(std::span<const std::byte> content, int level) {
    const std::span<std::byte> packed = packed_.take(ZSTD_compressBound(content.size()));
    const std::size_t size = ZSTD_compressCCtx(context_.get(), packed.data(), packed.size(),
                                               content.data(), content.size(), level);
    if (ZSTD_isError(size) != 0) {
      throw Error(NB_INTERNAL, std::string("cannot compress: ") + ZSTD_getErrorName(size));
    }
    return packed.first(size);
  }

  std::span<const std::byte> encode_lz4(std::span<const std::byte> content) {
    const auto size = static_cast<int>(content.size());
    const std::span<std::byte> packed = packed_.take(LZ4_COMPRESSBOUND(size));
    const int packed_size = LZ4_compress_HC(reinterpret_cast<const char*>(content.data()),
                                            reinterpret_cast<char*>(packed.data()), size,
                                            static_cast<int>(packed.size()), LZ4HC_CLEVEL_DEFAULT);
    if (packed_size <= 0) {
      throw std::bad_alloc();
    }
    return packed.first(packed_size);
  }

 private:
  std::unique_ptr<ZSTD_CCtx, std::size_t (*)(ZSTD_CCtx*)> context_{ZSTD_createCCtx(),
                                                                   ZSTD_freeCCtx};
  Buffer packed_;
};

/// Compresses frames on worker threads, and appends each one to the spool as soon as it is done.
class Compressor {
 public:
  Compressor(const Path& spool, int level, bool fast, std::size_t threads)
      : spool_(os::File::create(text_of(spool), os::Readers::owner, false)),
        level_(level),
        fast_(fast),
        encoders_(threads),
        inputs_(Workers::slots_for(threads)),
        workers_(threads) {}

  void queue(const Extent& bytes, Object& object, Progress& progress) {
    const os::File input = os::File::open(text_of(bytes.path));
    const std::size_t count =
        std::max<std::uint64_t>(1, (bytes.size + frame_size - 1) / frame_size);
    object.content.size = bytes.size;
    object.content.frames.resize(count);
    object.offsets.resize(count);
    object.lz4_frames.resize(fast_ && bytes.size > 0 ? count : 0);
    Sha256 whole;
    for (std::size_t index = 0; index < count; ++index) {
      const std::size_t slot = workers_.claim_slot();
      const std::uint64_t start = index * frame_size;
      const auto content = inputs_[slot].take(std::min(frame_size, bytes.size - start));
      if (input.read_at(bytes.offset + start, content) != content.size()) {
        throw Error(NB_IO, shown(bytes.path) + ": it changed while it was being packed");
      }
      whole.add(content);
      workers_.submit(slot, [this, &object, index, content](std::size_t thread) {
        const std::span<const std::byte> packed = encoders_[thread].encode_zstd(content, level_);
        object.content.frames[index] = {content.size(), packed.size(), sha256(content)};
        object.offsets[index] = spool(packed);
        if (!object.lz4_frames.empty()) {
          const std::span<const std::byte> lz4 = encoders_[thread].encode_lz4(content);
          object.lz4_frames[index] = {spool(lz4), lz4.size()};
        }
      });
      progress.advance(content.size());
    }
    object.content.sha256 = to_hex(whole.finish());
  }

  void finish() { workers_.finish(); }

 private:
  std::uint64_t spool(std::span<const std::byte> packed) {
    const std::uint64_t offset = spooled_.fetch_add(packed.size());
    spool_.write_at(offset, packed);
    return offset;
  }

  os::File spool_;
  std::atomic<std::uint64_t> spooled_{0};
  int level_;
  bool fast_;
  std::vector<FrameEncoder> encoders_;
  std::vector<Buffer> inputs_;
  Workers workers_;
};

void copy_frames(const Path& spool, const Content& content,
                 const std::vector<std::uint64_t>& offsets, const Sink& sink) {
  const os::File file = os::File::open(text_of(spool));
  Buffer buffer;
  for (std::size_t index = 0; index < offsets.size(); ++index) {
    const std::span<std::byte> packed = buffer.take(content.frames[index].packed_size);
    sink(packed.first(file.read_at(offsets[index], packed)));
  }
}

/// Implements --fast. It switches frames to LZ4, which decodes faster than zstd, as long as the
/// objects grow by at most a quarter in all. The frames whose growth is smallest, relative to their
/// unpacked size, are switched first.
void choose_lz4_frames(std::map<std::string, Object>& objects) {
  struct Candidate {
    Object* object;
    std::size_t index;
    std::int64_t cost;  ///< The bytes by which the output would grow.
  };
  std::multimap<double, Candidate> by_growth;
  std::int64_t allowance = 0;
  for (auto& [hash, object] : objects) {
    const auto copies = static_cast<std::int64_t>(object.platforms.size());
    allowance += copies * static_cast<std::int64_t>(object.content.packed_size() / 4);
    for (std::size_t index = 0; index < object.lz4_frames.size(); ++index) {
      const Frame& frame = object.content.frames[index];
      const std::int64_t growth = static_cast<std::int64_t>(object.lz4_frames[index].second) -
                                  static_cast<std::int64_t>(frame.packed_size);
      by_growth.emplace(static_cast<double>(growth) / static_cast<double>(frame.size),
                        Candidate{&object, index, copies * growth});
    }
  }
  for (const auto& entry : by_growth) {
    const auto [object, index, cost] = entry.second;
    if (cost <= allowance) {
      allowance -= cost;
      Frame& frame = object->content.frames[index];
      std::tie(object->offsets[index], frame.packed_size) = object->lz4_frames[index];
      frame.lz4 = true;
    }
  }
}

}  // namespace

void ObjectStore::compress(std::vector<Plan>& plans, int level, bool fast, bool quiet) {
  std::map<Extent, Object> inputs;
  std::uint64_t total = 0;
  for (const Plan& plan : plans) {
    for (const Origin& origin : plan.origins) {
      const auto [input, is_new] = inputs.try_emplace(origin.bytes);
      input->second.platforms.insert(plan.platform);
      total += is_new ? origin.bytes.size : 0;
    }
  }
  Progress progress("compressing", total, quiet);
  Compressor compressor(spool_, level, fast, std::min(os::usable_cores(), most_threads));
  for (auto& [bytes, input] : inputs) {
    compressor.queue(bytes, input, progress);
  }
  compressor.finish();

  // Inputs with the same hash share one object.
  std::map<std::string, Object> objects;
  for (auto& [bytes, input] : inputs) {
    objects.try_emplace(input.content.sha256, input).first->second.platforms.merge(input.platforms);
  }
  choose_lz4_frames(objects);
  for (auto& [content_hash, object] : objects) {
    Sha256 hash;
    copy_frames(spool_, object.content, object.offsets, [&](auto packed) { hash.add(packed); });
    object.content.object = to_hex(hash.finish());
    offsets_.emplace(object.content.object, std::move(object.offsets));
  }
  for (Plan& plan : plans) {
    for (std::size_t file = 0; file < plan.size(); ++file) {
      Content& content = plan.variant.files[file].content;
      content = objects.at(inputs.at(plan.origins[file].bytes).content.sha256).content;
      content.relocations = plan.origins[file].relocations;
    }
  }
}

Entry ObjectStore::entry(const Location& location, const Content& content) const {
  return {location.object(content.object), content.packed_size(),
          [this, content](const Sink& sink) {
            copy_frames(spool_, content, offsets_.at(content.object), sink);
          }};
}

}  // namespace nb::pack
