#include "unpack/unpack.hpp"

#include <algorithm>
#include <utility>

#include "unpack/damage.hpp"
#include "unpack/frame_decoder.hpp"
#include "unpack/object.hpp"
#include "unpack/relocation.hpp"
#include "unpack/workers.hpp"

namespace nb {
namespace {

std::size_t unpack_threads(const FileList& files) {
  std::uint64_t total = 0;
  std::size_t largest_frame = 0;
  for (const File* file : files) {
    total += file->content.size;
    for (const Frame& frame : file->content.frames) {
      largest_frame = std::max(largest_frame, frame.size);
    }
  }
  // A thread holds two decompressed frames and a 256 KiB decoder. A slot holds a compressed frame.
  return Workers::threads_for(total, 2 * largest_frame + (256U << 10U), largest_frame);
}

struct OutputFile {
  DiskLayout layout;
  os::File file;
};

void write_frame(const OutputFile& output, std::uint64_t offset,
                 std::span<const std::byte> content) {
  const std::vector<BytePatch>& patches = output.layout.patches();
  const auto overlaps = [&](const BytePatch& patch) {
    return patch.offset < offset + content.size() && offset < patch.offset + patch.bits.size();
  };
  std::vector<std::byte> changed;
  if (std::any_of(patches.begin(), patches.end(), overlaps)) {
    changed.assign(content.begin(), content.end());
    apply_patches(patches, offset, changed);
    content = changed;
  }
  while (!content.empty()) {
    const DiskLayout::Run run = output.layout.run_at(offset, content.size());
    output.file.write_at(run.position, content.first(run.size));
    content = content.subspan(run.size);
    offset += run.size;
  }
}

class Unpacker {
 public:
  explicit Unpacker(std::size_t threads)
      : decoders_(threads), packed_(Workers::slots_for(threads)), workers_(threads) {}

  /// Reads a file's frames, and queues them for the workers.
  void queue(ObjectReader& object, const File& file, const std::shared_ptr<OutputFile>& output) {
    std::uint64_t offset = 0;
    for (const Frame& frame : file.content.frames) {
      const std::size_t slot = workers_.claim_slot();
      const std::span<const std::byte> packed = object.read(frame, packed_[slot]);
      workers_.submit(slot, [this, &file, &frame, packed, output, offset](std::size_t thread) {
        decoders_[thread].decode(file, frame, packed, [output, offset](auto content) {
          write_frame(*output, offset, content);
        });
      });
      offset += frame.size;
    }
    object.finish();
  }

  void finish() {
    workers_.finish();
    // Each decoder may still hold back a frame that it has not written.
    for (FrameDecoder& decoder : decoders_) {
      workers_.submit(workers_.claim_slot(), [&decoder](std::size_t) { decoder.flush(); });
    }
    workers_.finish();
  }

 private:
  std::vector<FrameDecoder> decoders_;
  std::vector<Buffer> packed_;
  Workers workers_;  // Last, so that its threads end before the buffers are destroyed.
};

}  // namespace

FileList all_files(const Variant& variant) {
  FileList files;
  for (const File& file : variant.files) {
    if (file.host_path.empty()) {
      files.push_back(&file);
    }
  }
  return files;
}

FileCreator files_in(const std::string& folder, os::Readers readers) {
  return [folder, readers](const File& file) {
    return os::File::create(os::join(folder, file.name), readers, file.can_run());
  };
}

void unpack(Source& source, const Location& location, const FileList& files,
            const FileCreator& create, const std::string& final_folder) {
  try {
    Unpacker unpacker(unpack_threads(files));
    // Files with the same bytes share an object, but each is unpacked from it. Links would not do,
    // because the OS loader treats two links to one file as one library.
    for (const File* file : files) {
      ObjectReader object(source, location, *file);
      DiskLayout layout(file->content, final_folder);
      const auto output =
          std::make_shared<OutputFile>(OutputFile{std::move(layout), create(*file)});
      output->layout.write_insertions(output->file);
      unpacker.queue(object, *file, output);
    }
    unpacker.finish();
  } catch (const BadObject& damage) {
    throw explain_damage(source, location, damage);
  }
}

void create_links(const std::string& folder, const FileList& files, const FolderLinks& links) {
  for (const File* file : files) {
    for (const std::string& other_name : file->other_names) {
      os::create_link(folder, file->name, other_name);
    }
  }
  for (const auto& [name, target] : links) {
    os::create_link(folder, target, name);
  }
}

}  // namespace nb
