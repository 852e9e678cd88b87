// Reads the content of one entry of a ZIP archive, and checks its size and its CRC-32.
//
// The streams here throw NB_DAMAGED for bad data. Each takes the start of that error's message as
// `failure`, such as "cannot read app.jar: lib/a.so: ", and adds the reason.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>

#include "source/zip_directory.hpp"

namespace nb {

/// Fills the start of a buffer and returns the number of bytes, which is zero only at the end.
using ByteStream = std::function<std::size_t(std::span<std::byte>)>;

/// A ZIP's entry is raw deflated data. A gzip file adds a header and a checksum, and may hold
/// several such members.
enum class Framing { raw, gzip };

ByteStream inflated(ByteStream compressed, Framing framing, const std::string& failure);

/// Given a record and its compressed data, returns the entry's content.
using ZipDecoder = ByteStream (*)(const ZipRecord& record, ByteStream compressed,
                                  const std::string& failure);

/// Decodes stored and deflated entries. The runtime accepts no other method, because with those a
/// few bytes of header can make the decoder allocate a dictionary of gigabytes.
ByteStream decode_stored_or_deflated(const ZipRecord& record, ByteStream compressed,
                                     const std::string& failure);

enum class CheckCrc : bool { no, yes };

/// The archive and the record must outlive the stream.
ByteStream open_zip_entry(const ZipArchive& archive, const ZipRecord& record, ZipDecoder decoder,
                          CheckCrc check_crc);

}  // namespace nb
