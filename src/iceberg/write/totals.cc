#include "iceberg/write/totals.h"

#include "base/text.h"

namespace carbon::iceberg {
namespace {

struct Figure {
  std::int64_t FileSums::* member;
  std::string_view name;
  std::string_view removal;
  bool has_total;
};
constexpr auto figures = std::to_array<Figure>({{&FileSums::data_files, "data-files", "deleted-", true},
                                                {&FileSums::records, "records", "deleted-", true},
                                                {&FileSums::bytes, "files-size", "removed-", true},
                                                {&FileSums::delete_files, "delete-files", "removed-", true},
                                                {&FileSums::position_deletes, "position-deletes", "removed-", true},
                                                {&FileSums::equality_deletes, "equality-deletes", "removed-", true},
                                                {&FileSums::position_files, "position-delete-files", "removed-", false},
                                                {&FileSums::equality_files, "equality-delete-files", "removed-", false},
                                                {&FileSums::vectors, "dvs", "removed-", false}});

}  // namespace

void FileSums::add(const ContentFile& file) {
  bytes += file.counted_bytes();
  ++(file.content == Content::data ? data_files : delete_files);
  if (file.content == Content::data) {
    records += file.record_count;
  } else if (file.content == Content::equality_deletes) {
    equality_deletes += file.record_count;
    ++equality_files;
  } else {
    position_deletes += file.record_count;
    ++(file.is_deletion_vector() ? vectors : position_files);
  }
}

std::optional<FileSums> totals_in(const Properties& summary) {
  FileSums totals;
  for (const Figure& figure : figures) {
    if (!figure.has_total) continue;
    const auto text = summary.find(concat("total-", figure.name));
    const std::optional<std::int64_t> total = text != summary.end() ? parse_integer(text->second) : std::nullopt;
    if (total < 0) return std::nullopt;
    totals.*figure.member = *total;
  }
  return totals;
}

bool overcounts_vectors(const Snapshot& snapshot, std::int64_t listed_delete_files) {
  return snapshot.first_row_id && listed_delete_files > 0 && !snapshot.summary.find("total-files-size") &&
         snapshot.summary.find("total-delete-files").and_then(parse_integer) > listed_delete_files;
}

Properties summary_of(const FileSums& before, const FileSums& added, const FileSums& removed) {
  Properties summary;
  for (const auto& [member, name, removal, has_total] : figures) {
    if (added.*member != 0) summary[concat("added-", name)] = std::to_string(added.*member);
    if (removed.*member != 0) summary[concat(removal, name)] = std::to_string(removed.*member);
    if (has_total) summary[concat("total-", name)] = std::to_string(before.*member + added.*member - removed.*member);
  }
  return summary;
}

}  // namespace carbon::iceberg
