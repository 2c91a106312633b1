#include "storage/probe.h"

#include <algorithm>

#include "base/ids.h"
#include "base/limits.h"
#include "storage/s3_client.h"

namespace carbon::storage {
namespace {

template <class T>
Result<void> denied(const Result<T>& result) {
  if (result) return unavailable("it was allowed");
  if (result.error().cause == Cause::access_denied) return {};
  return unavailable("the answer was not AccessDenied but {}", result.error().message);
}

Result<void> gives(const Result<std::string>& read, std::string_view written) {
  CARBON_TRY(read);
  if (*read != written) return unavailable("other bytes came back than were written");
  return {};
}

Result<void> lists(const Result<S3Client::Page>& page, const std::string& key) {
  CARBON_TRY(page);
  if (!std::ranges::contains(page->objects, key, &FileInfo::file)) {
    return unavailable("the listing lacks a file that was just written");
  }
  return {};
}

Result<void> probe_in(ObjectStore& store, const std::string& root, std::int64_t key_seconds,
                      std::chrono::seconds timeout) {
  // The neighbour's name starts with the other's, which catches a key that forgets the final slash.
  KeyTrial trial{.address = store.address(),
                 .location = root + "/table",
                 .neighbour_file = root + "/table2/file",
                 .timeout = timeout};
  CARBON_TRY(store.put(trial.neighbour_file, root));
  CARBON_TRY(gives(store.get(trial.neighbour_file, kib), root));
  KeyRequest request{.locations = {trial.location}, .lifetime_s = key_seconds, .tenant = "probe"};
  CARBON_ASSIGN(trial.read_key, store.mint_key(request));
  request.access = Access::write;
  CARBON_ASSIGN(trial.write_key, store.mint_key(request));
  for (const Check& check : try_keys(trial)) {
    if (!check.outcome) return unavailable("\"{}\" does not hold: {}", check.promise, check.outcome.error().message);
  }
  return {};
}

}  // namespace

std::vector<Check> try_keys(const KeyTrial& trial) {
  const S3Client writer({.address = trial.address, .key = trial.write_key, .timeout = trial.timeout});
  const S3Client reader({.address = trial.address, .key = trial.read_key, .timeout = trial.timeout});
  const std::size_t start = fmt::format("s3://{}/", trial.address.bucket).size();
  const std::string folder = trial.location.substr(start) + '/';
  const std::string file = folder + "data/probe";
  const std::string neighbour = trial.neighbour_file.substr(start);
  const std::string content = Uuid::random().text();

  std::vector<Check> checks{{"A write key writes in its own location", writer.put(file, content)}};
  if (!checks.back().outcome) return checks;
  checks.push_back({"A read key reads its own location", gives(reader.get(file, kib), content)});
  if (!checks.back().outcome) return checks;
  checks.append_range(std::vector<Check>{
      {"A read key lists its own location", lists(reader.list(folder, "", ""), file)},
      {"A read key gets AccessDenied on a write", denied(reader.put(file + "2", content))},
      {"A read key gets AccessDenied on a delete", denied(reader.remove(file))},
      {"A read key gets AccessDenied on a neighbour", denied(reader.get(neighbour, kib))},
      {"A write key gets AccessDenied on reading a neighbour", denied(writer.get(neighbour, kib))},
      {"A write key gets AccessDenied on writing to a neighbour", denied(writer.put(neighbour + "2", content))},
      {"A write key gets AccessDenied on listing a neighbour", denied(writer.list(neighbour, "", ""))},
      {"A write key deletes in its own location", writer.remove(file)},
  });
  return checks;
}

Result<void> probe(ObjectStore& store, std::int64_t key_seconds, std::chrono::seconds timeout) {
  const std::string root = fmt::format("s3://{}/_carbon-probe/{}", store.address().bucket, Uuid::random().hex());
  CARBON_TRY(store.is_empty(root));
  const Result<void> probed = probe_in(store, root, key_seconds, timeout);
  const Result<void> removed = store.remove_all(root, nullptr);
  return probed ? removed : probed;
}

}  // namespace carbon::storage
