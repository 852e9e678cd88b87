// Just enough XML to read fields from a .nuspec or a POM, and to write a .nuspec.
#include <algorithm>
#include <map>

#include "credit/formats.hpp"

namespace nb::pack {

std::string xml_inside(const std::string& xml, const std::string& name) {
  const std::size_t tag = std::min(xml.find('<' + name + '>'), xml.find('<' + name + ' '));
  const std::size_t start = xml.find('>', tag);
  const std::size_t end = xml.find("</" + name + '>', start);
  return end == std::string::npos ? "" : xml.substr(start + 1, end - start - 1);
}

std::string xml_text(const std::string& xml, const std::string& name) {
  static const std::map<std::string_view, char> entities{
      {"&lt;", '<'},  {"&gt;", '>'},  {"&amp;", '&'}, {"&quot;", '"'}, {"&apos;", '\''},
      {"&#60;", '<'}, {"&#62;", '>'}, {"&#38;", '&'}, {"&#13;", '\r'}};
  const std::string markup = xml_inside(xml, name);
  std::string text;
  for (std::string_view rest = markup; !rest.empty();) {
    // The longest entity in the table has 6 characters.
    const auto entity = entities.find(rest.substr(0, rest.substr(0, 6).find(';') + 1));
    text += entity == entities.end() ? rest.front() : entity->second;
    rest.remove_prefix(entity == entities.end() ? 1 : entity->first.size());
  }
  return text;
}

std::string xml_escaped(const std::string& text) {
  std::string xml;
  for (const char c : text) {
    // A parser would turn a bare carriage return into a line feed.
    const bool special = c == '&' || c == '<' || c == '>' || c == '\r';
    xml += special ? "&#" + std::to_string(c) + ';' : std::string(1, c);
  }
  return xml;
}

}  // namespace nb::pack
