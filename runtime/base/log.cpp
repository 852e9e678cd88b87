#include "base/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/sink.h>

#include <array>
#include <cstdio>

namespace nb {
namespace {

/// spdlog's own console sinks bring its global registry and every pattern formatter into the core.
class StderrSink final : public spdlog::sinks::sink {
 public:
  void log(const spdlog::details::log_msg& message) override {
    const auto level = spdlog::level::to_string_view(message.level);
    std::string line(message.logger_name.data(), message.logger_name.size());
    line.append(": ").append(level.data(), level.size()).append(": ");
    line.append(message.payload.data(), message.payload.size()).append("\n");
    static_cast<void>(std::fwrite(line.data(), 1, line.size(), stderr));
  }
  void flush() override { static_cast<void>(std::fflush(stderr)); }
  void set_pattern(const std::string& /*pattern*/) override {}
  void set_formatter(std::unique_ptr<spdlog::formatter> /*formatter*/) override {}
};

}  // namespace

void Log::write(nb_log_level severity, const std::string& message) const {
  if (severity < level) {
    return;
  }
  if (sink != nullptr) {
    sink(user, severity, message.c_str());
    return;
  }
  constexpr std::array levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                              spdlog::level::err};
  spdlog::logger logger("nativebundle", std::make_shared<StderrSink>());
  logger.set_level(spdlog::level::debug);
  logger.log(levels.at(severity - NB_LOG_DEBUG), spdlog::string_view_t(message));
  logger.flush();
}

}  // namespace nb
