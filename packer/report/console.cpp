// Implements `say`, through which all of nbpack's errors, warnings and notes reach stderr.
#include <spdlog/logger.h>
#include <spdlog/sinks/sink.h>

#include <iostream>

#include "host/host.hpp"
#include "report/diagnostics.hpp"

namespace nb::pack {
namespace {

/// spdlog's own console sinks bypass std::cerr, which host::prepare_streams has set up for UTF-8.
class ConsoleSink final : public spdlog::sinks::sink {
 public:
  void log(const spdlog::details::log_msg& message) override {
    std::string line(message.logger_name.data(), message.logger_name.size());
    std::cerr << line.append(": ").append(message.payload.data(), message.payload.size()) + '\n';
  }
  void flush() override { std::cerr.flush(); }
  void set_pattern(const std::string& /*pattern*/) override {}
  void set_formatter(std::unique_ptr<spdlog::formatter> /*formatter*/) override {}
};

}  // namespace

void say(const std::string& message) {
  static spdlog::logger logger("nbpack", std::make_shared<ConsoleSink>());
  logger.log(spdlog::level::info, spdlog::string_view_t(message + host::code_page_advice(message)));
}

}  // namespace nb::pack
