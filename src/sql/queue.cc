#include "sql/queue.h"

#include <algorithm>

namespace carbon::sql {

std::vector<Queue::Line>::iterator Queue::line_of(const Entry& entry) {
  return std::ranges::find_if(
      lines_, [&](const Line& line) { return line.tenant == entry.tenant && line.sender == entry.sender; });
}

void Queue::add(const Entry& entry) {
  const auto line = line_of(entry);
  (line != lines_.end() ? *line : lines_.emplace_back(entry.tenant, entry.sender)).waiting.push_back(entry.id);
}

void Queue::withdraw(const Entry& entry) {
  const auto line = line_of(entry);
  if (line == lines_.end()) return;
  std::erase(line->waiting, entry.id);
  if (line->waiting.empty()) lines_.erase(line);
}

bool Queue::may_start(const Line& line) const {
  const auto running = running_.find(line.tenant);
  const auto slots = std::min(options_.max_tenant_running_statements, options_.max_running_statements);
  return running == running_.end() || is_within_share(running->second, line.sender, static_cast<std::int64_t>(slots));
}

std::optional<OperationId> Queue::start_next() {
  if (running_count_ >= options_.max_running_statements) return std::nullopt;
  const auto line = std::ranges::find_if(lines_, [&](const Line& each) { return may_start(each); });
  if (line == lines_.end()) return std::nullopt;
  const Entry next{line->tenant, line->sender, line->waiting.front()};
  line->waiting.pop_front();
  if (line->waiting.empty()) lines_.erase(line);
  ++running_[next.tenant][next.sender];
  ++running_count_;
  move_to_back(next);
  return next.id;
}

void Queue::finish(const Entry& entry) {
  Holdings& running = running_.at(entry.tenant);
  if (--running.at(entry.sender) == 0) running.erase(entry.sender);
  if (running.empty()) running_.erase(entry.tenant);
  --running_count_;
  // Those who came while it ran go before its sender's next.
  move_to_back(entry);
}

void Queue::move_to_back(const Entry& served) {
  const auto others_first = [&](const auto& is_served) {
    std::ranges::stable_partition(lines_,
                                  [&](const Line& line) { return line.tenant != served.tenant || !is_served(line); });
  };
  others_first([&](const Line& line) { return line.sender == served.sender; });
  others_first([&](const Line& line) { return line.sender.principal == served.sender.principal; });
  others_first([](const Line&) { return true; });
}

}  // namespace carbon::sql
