// A bundle's facts as the Java side takes them: text fields, each ended by a NUL.
#pragma once

#include <nativebundle/nativebundle.h>

#include <string>
#include <string_view>

namespace nb::jni {

void add_text(std::string& fields, std::string_view text);

/// In the order of Core's INFO_ constants.
std::string info_fields(const nb_bundle* bundle);

/// Each declared property's name, and then its value.
std::string property_fields(const nb_bundle* bundle);

/// In the order in which LoadReport reads them.
std::string report_fields(const nb_bundle* bundle);

}  // namespace nb::jni
