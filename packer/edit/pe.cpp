// Renames the DLLs that a PE file imports or forwards to. The new names go into a new last section,
// or at the end of the existing last one if the headers have no room for another section.
#include <algorithm>

#include "base/text.hpp"
#include "binary/pe_file.hpp"
#include "edit/editors.hpp"

namespace nb::pack::pe {
namespace {

constexpr std::uint64_t readable_data = 0x40000040;  // MEM_READ | CNT_INITIALIZED_DATA
constexpr std::uint64_t discardable = 0x2000000;

class Editor {
 public:
  Editor(const Image& image, const Edits& edits)
      : file_(image), headers_(file_.headers), kept_(end_of_sections()), rewrite_(image) {
    for (const auto& [from, to] : edits.replace_needed) {
      new_names_.emplace(lower_case(from), to);
    }
  }

  Image edit() {
    // The edit invalidates the signature, and bound imports hold the old names, so drop both.
    for (const Table table : {Table::certificate, Table::bound_imports}) {
      if (file_.span_of(table).start != 0) {
        point_at(table, {});
      }
    }
    choose_section();
    rename_forwarders();
    rename_imports();
    finish();
    return rewrite_.image();
  }

 private:
  /// Returns the file offset of a section's header.
  [[nodiscard]] std::uint64_t header_of(std::uint64_t section) const {
    return file_.headers_offset + headers_.size() + section * section_size;
  }

  [[nodiscard]] std::uint64_t end_of_sections() const {
    std::uint64_t end = header_of(file_.sections.size());
    for (const Block& section : file_.sections) {
      end = std::max(end, section.get(raw_offset) + section.get(raw_size));
    }
    return end;
  }

  [[nodiscard]] bool has_room_for_a_section() const {
    std::uint64_t limit = headers_.get(headers_size);
    for (const Block& section : file_.sections) {
      limit = section.get(raw_size) == 0 ? limit : std::min(limit, section.get(raw_offset));
    }
    const std::uint64_t start = header_of(file_.sections.size());
    return start + section_size <= limit &&
           file_.image.up_to(start, section_size) == std::string(section_size, '\0');
  }

  /// Sets `section_` and `content_` to the section that receives the new names.
  void choose_section() {
    constexpr std::uint64_t page = 4096;
    constexpr std::uint64_t most_zeros = 16 << 20;
    const std::uint64_t alignment = headers_.get(section_alignment);
    if (file_.sections.empty() || alignment < page || alignment > most_zeros) {
      throw Uneditable("its sections are not aligned to pages");
    }
    Block last = file_.sections.back();
    const std::uint64_t length = std::max(last.get(virtual_size), last.get(raw_size));
    if (has_room_for_a_section()) {
      // Windows requires sections to be adjacent in memory. If the last one has whole pages of
      // padding in the file, its size in memory must grow to reach the new one.
      if (round_up(last.get(virtual_size), alignment) < length) {
        last.set(virtual_size, length);
        rewrite_.put(header_of(file_.sections.size() - 1), last);
      }
      headers_.set(section_count, file_.sections.size() + 1);
      section_.bytes = ".nbpack";
      section_.pad(section_size);
      section_.set(virtual_address, round_up(last.get(virtual_address) + length, alignment));
      return;
    }
    // The new names follow the section's zero-filled tail, so the file must then store those zeros.
    if (length - last.get(raw_size) > most_zeros) {
      throw Uneditable("its headers have no room for another section");
    }
    section_ = last;
    old_content_ = {last.get(raw_offset), last.get(raw_size)};
    content_ = file_.image.block(old_content_.start, old_content_.size);
    content_.bytes.resize(round_up(length, 8));
    if (old_content_.size > 0 && old_content_.start + old_content_.size == kept_) {
      kept_ = old_content_.start;
    }
  }

  /// Appends to the section, and returns the relative virtual address of the new bytes.
  std::uint64_t append(const std::string& bytes) {
    content_.bytes += bytes;
    return section_.get(virtual_address) + content_.size() - bytes.size();
  }

  /// Overwrites the 32-bit value at an offset of the original file.
  void put_value(std::uint64_t offset, std::uint64_t value) {
    if (offset - old_content_.start < old_content_.size) {
      content_.set({offset - old_content_.start, 4}, value);
    } else {
      rewrite_.put(offset, Block().add(4, value));
    }
  }

  void point_at(Table table, Span span) {
    headers_.set(file_.place_of(table), span.start);
    headers_.set(file_.place_of(table).from(4), span.size);
  }

  /// Windows treats an export as a forwarder only if its text is within the export directory's
  /// range. The directory's header therefore moves to the new section, followed by all forwarders.
  void rename_forwarders() {
    std::vector<Forwarder> forwarders = file_.forwarders();
    bool changed = false;
    for (Forwarder& forwarder : forwarders) {
      if (const auto name = new_names_.find(lower_case(forwarder.dll()));
          name != new_names_.end()) {
        // Windows adds ".dll" to a module name with no dot, and old versions accept no other form.
        const bool is_plain = std::count(name->second.begin(), name->second.end(), '.') == 1 &&
                              name->second.ends_with(".dll");
        forwarder.text.replace(0, forwarder.text.rfind('.'),
                               name->second.substr(0, name->second.size() - (is_plain ? 4 : 0)));
        changed = true;
      }
    }
    if (!changed) {
      return;
    }
    const std::uint64_t old_start = file_.offset_of(file_.span_of(Table::exports).start);
    const std::uint64_t start = append(file_.image.block(old_start, export_header_size).bytes);
    for (const Forwarder& forwarder : forwarders) {
      put_value(forwarder.offset, append(forwarder.text + '\0'));
    }
    point_at(Table::exports, {start, append("") - start});
  }

  void rename_imports() {
    for (const Reference& import : file_.imports()) {
      if (const auto name = new_names_.find(lower_case(import.dll)); name != new_names_.end()) {
        put_value(import.offset, append(name->second + '\0'));
      }
      if (!import.delayed) {
        put_value(import.offset - 8, 0);  // Zero the descriptor's TimeDateStamp, to unbind it.
      }
    }
  }

  /// Moves the overlay to the offset `to`, without the signature. The overlay is whatever follows
  /// the sections, such as MinGW's symbol table. It must still follow them afterwards, because
  /// Authenticode's hash assumes that there is no gap between sections.
  void move_overlay(std::uint64_t to) {
    constexpr Field symbol_table{12, 4};
    constexpr std::uint64_t debug_entry_size = 28;
    constexpr Field debug_data{24, 4};
    const std::uint64_t start = end_of_sections();
    const Span certificate = file_.span_of(Table::certificate);
    const bool ends_in_certificate =
        certificate.start >= start && certificate.start + certificate.size == file_.image.size();
    const std::uint64_t end = ends_in_certificate ? certificate.start : file_.image.size();
    if (end <= start) {
      return;
    }
    rewrite_.put(to, file_.image.part(start, end - start));
    const auto moved = [&](std::uint64_t offset) {
      return offset >= start && offset < end ? offset - start + to : offset;
    };
    headers_.set(symbol_table, moved(headers_.get(symbol_table)));
    const Span debug = file_.span_of(Table::debug);
    for (std::uint64_t entry = 0; entry + debug_entry_size <= debug.size;
         entry += debug_entry_size) {
      const std::uint64_t offset = file_.offset_of(debug.start + entry);
      put_value(offset + debug_data.offset,
                moved(file_.image.block(offset, debug_entry_size).get(debug_data)));
    }
  }

  void finish() {
    const std::uint64_t alignment = headers_.get(file_alignment);
    const std::uint64_t end = append(std::string(1, '\0')) + 1;
    section_.set(virtual_size, content_.size());
    content_.pad(alignment);
    section_.set(raw_size, content_.size());
    section_.set(raw_offset, round_up(kept_, alignment));
    section_.set(section_flags, (section_.get(section_flags) & ~discardable) | readable_data);
    headers_.set(image_size, round_up(end, headers_.get(section_alignment)));
    headers_.set(checksum, 0);  // Windows checks it only for drivers and its own boot files.
    rewrite_.cut_first(kept_);
    move_overlay(section_.get(raw_offset) + content_.size());
    rewrite_.put(section_.get(raw_offset), content_);
    rewrite_.put(header_of(headers_.get(section_count) - 1), section_);
    rewrite_.put(file_.headers_offset, headers_);
  }

  const PeFile file_;
  Block headers_;
  /// Maps each old DLL name, in lower case, to the new one.
  std::map<std::string, std::string> new_names_;
  /// The header and the bytes of the section that receives the new names.
  Block section_;
  Block content_;
  /// Where that section lay in the original file. Empty if it is new.
  Span old_content_;
  /// How much of the original file stays in place.
  std::uint64_t kept_;
  Rewrite rewrite_;
};

}  // namespace

Image edit(const Image& image, const Edits& edits) { return Editor(image, edits).edit(); }

}  // namespace nb::pack::pe
