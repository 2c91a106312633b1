#include "base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "base/clock.h"
#include "base/text.h"

namespace carbon::log {
namespace {

Format chosen_format = Format::text;
thread_local std::string_view request_id;

void write(std::string_view level, std::string_view message, json::Object fields) {
  static spdlog::logger logger = [] {
    spdlog::logger made("carbon", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("%v");
    return made;
  }();
  if (!request_id.empty()) fields["request_id"] = request_id;
  const std::string time = iso_time(system_clock().now_ms());
  if (chosen_format == Format::json) {
    json::Object line{{"time", time}, {"level", level}, {"message", printable(message)}};
    line.insert(fields.begin(), fields.end());
    logger.info(json::serialize(line));
    return;
  }
  std::string line = fmt::format("{} {} {}", time, level, printable(message));
  for (const auto& [key, value] : fields) line += fmt::format(" {}={}", std::string_view(key), json::serialize(value));
  logger.info(line);
}

}  // namespace

void set_format(Format format) { chosen_format = format; }

void info(std::string_view message, json::Object fields) { write("info", message, std::move(fields)); }
void error(std::string_view message) { write("error", message, {}); }

ForRequest::ForRequest(std::string_view id) { request_id = id; }
ForRequest::~ForRequest() { request_id = {}; }

}  // namespace carbon::log
