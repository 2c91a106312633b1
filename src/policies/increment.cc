#include "policies/increment.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/text.h"
#include "iceberg/avro/file.h"

namespace carbon::policies {
namespace {

namespace avro = iceberg::avro;
using iceberg::ListedManifest;

// Iceberg's field ids.
constexpr std::int32_t status_id = 0;
constexpr std::int32_t manifest_path_id = 500;
constexpr std::int32_t manifest_length_id = 501;
constexpr std::int64_t deleted_status = 2;

std::vector<const ListedManifest*> only_in(const iceberg::ManifestList& list, const iceberg::ManifestList& other) {
  const auto theirs =
      std::views::transform(other.manifests, &ListedManifest::path) | std::ranges::to<std::set<std::string_view>>();
  std::vector<const ListedManifest*> found;
  for (const ListedManifest& listed : list.manifests) {
    if (!theirs.contains(listed.path)) found.push_back(&listed);
  }
  return found;
}

/// Its sequence number decides which deletes apply to it.
std::string identity_of(const ListedManifest& listed, const iceberg::ContentFile& file) {
  return fmt::format("{} {} {}", file.sequence_number.value_or(listed.sequence_number), file.content_offset.value_or(0),
                     file.path());
}

/// A writer can claim any number, and a sum of these does not overflow.
std::int64_t rows_of(const iceberg::ContentFile& file) {
  return std::clamp<std::int64_t>(file.record_count, 0, INT32_MAX);
}

std::string& field_of(avro::File::Record& record, std::int32_t id) {
  const auto found = std::ranges::find(record, std::optional(id), [](const auto& field) { return field.first; });
  return record.at(static_cast<std::size_t>(found - record.begin())).second;
}

Result<std::string> cut_down(std::string_view manifest, const std::vector<bool>& is_new, std::size_t max_bytes) {
  CARBON_ASSIGN(const avro::File file, avro::File::open(manifest));
  std::size_t live = 0;
  return file.rewritten(max_bytes, [&](avro::File::Record& entry) {
    return avro::Decoder(field_of(entry, status_id)).read_long() != deleted_status && is_new.at(live++);
  });
}

}  // namespace

Increment::~Increment() {
  // One that stays is an orphan, which upkeep removes.
  for (const std::string& file : files_) std::ignore = store_->remove(file);
}

Result<Increment::Gains> Increment::compare(const iceberg::ManifestList& before, const iceberg::ManifestList& now,
                                            iceberg::Manifests& manifests) {
  // A delete file that has gone has mostly been replaced by one that has its rows too.
  std::multimap<std::string, std::int64_t> had;
  CARBON_TRY(manifests.each(only_in(before, now), [&](const ListedManifest& listed, const iceberg::Manifest& manifest) {
    for (const iceberg::ContentFile& file : manifest.files)
      had.emplace(identity_of(listed, file), listed.holds_deletes ? -rows_of(file) : rows_of(file));
    return Result<void>();
  }));
  Gains gains;
  CARBON_TRY(manifests.each(only_in(now, before), [&](const ListedManifest& listed, const iceberg::Manifest& manifest) {
    std::vector<bool> is_new;
    is_new.reserve(manifest.files.size());
    for (const iceberg::ContentFile& file : manifest.files) {
      is_new.push_back(had.extract(identity_of(listed, file)).empty());
      if (!is_new.back()) continue;
      only_appends_ = only_appends_ && file.content == iceberg::Content::data;
      changed_rows_ += rows_of(file);
    }
    if (std::ranges::contains(is_new, true)) gains[listed.path] = std::move(is_new);
    return Result<void>();
  }));
  only_appends_ = only_appends_ && had.empty();
  for (const std::int64_t rows : std::views::values(had)) changed_rows_ += rows;
  return gains;
}

Result<std::string> Increment::put(std::string_view bytes) {
  const std::string& file = files_.emplace_back(concat(folder_, "/increment-", Uuid::random().text(), ".avro"));
  CARBON_TRY(store_->put(file, bytes));
  return file;
}

Result<void> Increment::write(const std::string& whole_list, const iceberg::ManifestList& now, const Gains& gains,
                              std::size_t max_bytes) {
  std::map<std::string, std::pair<std::string, std::int64_t>, std::less<>> kept;
  for (const ListedManifest& listed : now.manifests) {
    const auto gained = gains.find(listed.path);
    if (listed.holds_deletes || gained != gains.end()) kept[listed.path] = {listed.path, listed.size_bytes};
    if (gained == gains.end() || !std::ranges::contains(gained->second, false)) continue;
    CARBON_ASSIGN(const std::string merged, store_->get(listed.path, max_bytes));
    CARBON_ASSIGN(const std::string part, cut_down(merged, gained->second, max_bytes));
    CARBON_ASSIGN(std::string file, put(part));
    kept[listed.path] = {std::move(file), std::ssize(part)};
  }
  CARBON_ASSIGN(const std::string bytes, store_->get(whole_list, max_bytes));
  CARBON_ASSIGN(const avro::File list, avro::File::open(bytes));
  const auto keep = [&](avro::File::Record& entry) {
    std::string& path = field_of(entry, manifest_path_id);
    const auto found = kept.find(avro::Decoder(path).read_bytes());
    if (found == kept.end()) return false;
    avro::append_bytes(path.erase(), found->second.first);
    avro::append_long(field_of(entry, manifest_length_id).erase(), found->second.second);
    return true;
  };
  CARBON_ASSIGN(const std::string shorter, list.rewritten(max_bytes, keep));
  CARBON_ASSIGN(manifest_list_, put(shorter));
  return {};
}

Result<std::unique_ptr<Increment>> Increment::find(const catalog::Context& context, const catalog::TablePtr& table,
                                                   const iceberg::TableMetadata& metadata,
                                                   std::optional<std::int64_t> since, iceberg::Manifests& manifests) {
  CARBON_ASSIGN(storage::StorePtr store, context.store());
  auto increment = std::make_unique<Increment>(std::move(store), table->location + "/metadata");
  if (metadata.current_snapshot_id() == since) return increment;
  std::vector<const iceberg::Snapshot*> snapshots{metadata.current_snapshot()};
  if (since) snapshots.push_back(metadata.find_snapshot(*since));
  if (std::ranges::contains(snapshots, nullptr) || snapshots.front()->manifest_list.empty()) return nullptr;
  std::vector<iceberg::ListPtr> lists;
  CARBON_TRY(manifests.each_list(snapshots, [&](const iceberg::Snapshot&, const iceberg::ListPtr& list) {
    lists.push_back(list);
    return Result<void>();
  }));
  if (!since) lists.push_back(std::make_shared<const iceberg::ManifestList>());
  CARBON_ASSIGN(const Gains gains, increment->compare(*lists[1], *lists[0], manifests));
  if (increment->only_appends() && !gains.empty())
    CARBON_TRY(increment->write(snapshots.front()->manifest_list, *lists[0], gains, manifests.max_bytes()));
  return increment;
}

}  // namespace carbon::policies
