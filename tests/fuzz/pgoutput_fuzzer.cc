// The input is an origin's stream of changes: messages, each after one byte that has its size.

#include "fuzzer.h"
#include "syncs/net_changes.h"

namespace carbon::fuzz {
namespace {

/// False where a sync would stop.
bool take(syncs::NetChanges& net, const syncs::pgoutput::Message& message) {
  if (const auto* relation = std::get_if<syncs::pgoutput::Relation>(&message))
    return net.describe(*relation).has_value();
  if (const auto* change = std::get_if<syncs::pgoutput::RowChange>(&message)) return net.add(*change).has_value();
  if (std::holds_alternative<syncs::pgoutput::Truncate>(message)) net.truncate();
  return true;
}

void follow(std::string_view stream, const std::vector<std::string>& key) {
  syncs::NetChanges net(key);
  std::size_t messages = 0;
  for (; !stream.empty(); ++messages) {
    const std::string_view bytes = stream.substr(1, static_cast<unsigned char>(stream.front()));
    stream.remove_prefix(1 + bytes.size());
    const Result<syncs::pgoutput::Message> message = syncs::pgoutput::parse(bytes);
    if (!message || !take(net, *message)) return;
  }
  const syncs::NetChanges::Taken taken = net.take();
  require(taken.changes.size() <= 2 * messages, "a message changes two rows at most");
  for (const syncs::NetChanges::Change& change : taken.changes)
    require(!change.row || change.row->size() <= net.columns().size(), "a row has only columns that were described");
}

}  // namespace

void run(std::string_view input) {
  follow(input, {"id"});
  follow(input, {});
}

}  // namespace carbon::fuzz
