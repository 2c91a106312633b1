#include "base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "base/text.h"

namespace carbon::log {
namespace {

void write(spdlog::level::level_enum level, std::string_view message) {
  static spdlog::logger logger = [] {
    spdlog::logger made("carbon", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l %v", spdlog::pattern_time_type::utc);
    return made;
  }();
  logger.log(level, printable(message));
}

}  // namespace

void info(std::string_view message) { write(spdlog::level::info, message); }
void error(std::string_view message) { write(spdlog::level::err, message); }

}  // namespace carbon::log
