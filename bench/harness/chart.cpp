#include "chart.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bench {
namespace {

constexpr int width = 760;
constexpr int bars_start = 290;
constexpr int longest_bar = 400;
constexpr int row_height = 19;

std::string text(double x, int y, const std::string& attributes, const std::string& words) {
  std::string escaped;
  for (const char letter : words) {
    escaped +=
        letter == '&' || letter == '<' ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
  }
  return fmt::format("<text x='{:.1f}' y='{}' {}>{}</text>\n", x, y, attributes, escaped);
}

double slowest_in(const std::vector<Samples>& cases, const std::string& group) {
  double slowest = 0;
  for (const Samples& samples : cases) {
    if (samples.group == group) {
      slowest = std::max(slowest, spread(samples.first_call_ms).high);
    }
  }
  return slowest;
}

std::string bar(const Samples& samples, int y, double scale) {
  const Spread time = spread(samples.first_call_ms);
  const bool ours = samples.name.starts_with("NativeBundle");
  return text(bars_start - 8, y, "text-anchor='end'", samples.name) +
         fmt::format("<rect x='{}' y='{}' width='{:.1f}' height='14' fill='{}'/>\n", bars_start,
                     y - 11, time.median * scale, ours ? "#2f7ed8" : "#b8bec6") +
         fmt::format("<path d='M{:.1f} {}H{:.1f}' stroke='#222'/>\n", bars_start + time.low * scale,
                     y - 4, bars_start + time.high * scale) +
         text(bars_start + time.high * scale + 6, y, "", fmt::format("{:.0f}", time.median));
}

}  // namespace

std::string draw_chart(const std::vector<Samples>& cases) {
  int y = 24;
  std::string body = text(
      12, y, "", "Milliseconds from process start to the first native call: median and quartiles");
  std::string group;
  for (const Samples& samples : cases) {
    if (samples.group != group) {
      group = samples.group;
      y += row_height * 3 / 2;
      body += text(12, y, "font-weight='bold'", group);
    }
    y += row_height;
    body += bar(samples, y, longest_bar / slowest_in(cases, group));
  }
  return fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{}' height='{}' font-family='sans-serif' "
      "font-size='12' fill='#222'>\n<rect width='100%' height='100%' fill='#fff'/>\n{}</svg>\n",
      width, y + row_height, body);
}

}  // namespace bench
