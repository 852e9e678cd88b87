// The text formats in which packages describe themselves: lines of fields, package URLs, SPDX
// licence expressions and XML.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "credit/source_package.hpp"

namespace nb::pack {

/// Returns the rest of the first line that starts with `key`, without spaces or quotes around it,
/// or "" if no line does. An empty key gives the first line, trimmed.
std::string value_after(const std::string& text, const std::string& key);

/// Builds a package URL (purl), by which vulnerability scanners identify a package. `name` may
/// start with a namespace and a slash. Empty qualifiers are left out.
std::string purl_of(const std::string& type, const std::string& name, const std::string& version,
                    const std::map<std::string, std::string>& qualifiers = {});
/// Returns the purl of a "deb" or "rpm" package. The distribution comes from `root`'s os-release.
std::string system_purl(const Path& root, const std::string& type, const SourcePackage& package,
                        std::map<std::string, std::string> qualifiers);
/// Returns the value of a qualifier, or "" if the URL has none of that name.
std::string purl_qualifier(const std::string& purl, const std::string& key);

/// Returns a package's licence field as an SPDX expression, with each word in its standard case.
/// Returns nothing if it is free text, or has an identifier that is not among the common ones.
std::optional<std::string> spdx_expression(const std::string& statement);

/// Returns the markup inside the first element called `name`, or "" if there is none.
std::string xml_inside(const std::string& xml, const std::string& name);
/// Works like `xml_inside`, but also decodes the common entities.
std::string xml_text(const std::string& xml, const std::string& name);
std::string xml_escaped(const std::string& text);

}  // namespace nb::pack
