#include "fields.hpp"

#include <cstddef>
#include <cstdint>

namespace nb::jni {
namespace {

void add_number(std::string& fields, std::uint64_t number) {
  add_text(fields, std::to_string(number));
}

void add_flag(std::string& fields, int flag) { add_text(fields, flag != 0 ? "1" : "0"); }

}  // namespace

void add_text(std::string& fields, std::string_view text) { fields.append(text).push_back('\0'); }

std::string info_fields(const nb_bundle* bundle) {
  const nb_info* info = nb_bundle_info(bundle);
  std::string fields;
  add_text(fields, info->version);
  add_text(fields, info->platform);
  add_text(fields, info->variant);
  add_text(fields, info->directory);
  add_flag(fields, info->cached);
  add_flag(fields, info->overridden);
  add_flag(fields, info->in_memory);
  return fields;
}

std::string property_fields(const nb_bundle* bundle) {
  std::string fields;
  for (std::size_t index = 0; nb_bundle_property(bundle, index) != nullptr; ++index) {
    const nb_variable* next = nb_bundle_property(bundle, index);
    add_text(fields, next->name);
    add_text(fields, next->value);
  }
  return fields;
}

std::string report_fields(const nb_bundle* bundle) {
  const nb_info* info = nb_bundle_info(bundle);
  std::string fields;
  for (const nb_stage stage :
       {NB_STAGE_MANIFEST, NB_STAGE_CHOOSE, NB_STAGE_UNPACK, NB_STAGE_LOAD}) {
    add_number(fields, nb_bundle_nanoseconds(bundle, stage));
  }
  add_number(fields, info->passed_over_count);
  for (std::size_t index = 0; index < info->passed_over_count; ++index) {
    const nb_passed_over* other = nb_bundle_passed_over(bundle, index);
    add_text(fields, other->variant);
    add_text(fields, other->reason);
  }
  add_number(fields, info->file_count);
  for (std::size_t index = 0; index < info->file_count; ++index) {
    const nb_file* file = nb_bundle_file(bundle, index);
    add_text(fields, file->name);
    add_text(fields, file->path);
    add_text(fields, file->sha256);
    add_number(fields, file->size);
    add_number(fields, static_cast<std::uint64_t>(file->role));
    add_flag(fields, file->jni);
    add_flag(fields, nb_bundle_is_loaded(bundle, index));
  }
  return fields;
}

}  // namespace nb::jni
