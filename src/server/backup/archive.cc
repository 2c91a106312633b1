#include "server/backup/archive.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/compression.h"
#include "base/encoding.h"
#include "base/limits.h"

namespace carbon::server {
namespace {

constexpr std::string_view magic = "carbon backup 1\n";
constexpr std::size_t size_bytes = 8;
constexpr std::size_t digest_bytes = 32;

json::Value to_json(const database::Value& value) {
  if (const auto* number = std::get_if<std::int64_t>(&value.data())) return *number;
  if (const auto* blob = std::get_if<database::Blob>(&value.data()))
    return json::Object{{"base64", to_base64(blob->bytes)}};
  return json::nullable(value.optional_text());
}

database::Value value_in(const json::Value& value) {
  if (value.is_null()) return {};
  if (value.is_int64()) return value.get_int64();
  if (value.is_string()) return std::string_view(value.get_string());
  return database::Blob{from_base64(value.at("base64").as_string()).value()};
}

}  // namespace

std::string rows_text(std::string_view table, const database::Rows& rows) {
  json::Array all;
  for (const database::Row& row : rows) {
    json::Array values;
    for (const database::Value& value : row) values.push_back(to_json(value));
    all.emplace_back(std::move(values));
  }
  return json::serialize(json::Object{{"table", table}, {"rows", std::move(all)}});
}

std::pair<std::string, database::Rows> parse_rows(std::string_view text) {
  const json::Value record = json::parse_stored(text).value();
  database::Rows rows;
  for (const json::Value& values : record.at("rows").as_array()) {
    database::Row& row = rows.emplace_back();
    for (const json::Value& value : values.as_array()) row.push_back(value_in(value));
  }
  return {std::string(record.at("table").as_string()), std::move(rows)};
}

ArchiveWriter::~ArchiveWriter() {
  if (draft_) ::unlink(draft_name_.c_str());
}

Result<void> ArchiveWriter::begin() {
  if (std::filesystem::exists(file_))
    return already_exists("{} exists; a backup never replaces a file", file_.native());
  draft_name_ = file_.native() + ".part-XXXXXX";
  draft_ = Descriptor(::mkostemp(draft_name_.data(), O_CLOEXEC));
  if (!draft_) return file_failure("write", file_);
  return write(magic);
}

Result<void> ArchiveWriter::write(std::string_view bytes) {
  digest_.update(bytes);
  position_ += bytes.size();
  return write_all(draft_, bytes, file_);
}

Result<void> ArchiveWriter::add(Record::Type type, std::string_view content) {
  const std::string packed = zstd_compress(content);
  return write(std::to_underlying(type) + from_hex(fmt::format("{:016x}", packed.size())).value() + packed);
}

Result<void> ArchiveWriter::finish() {
  CARBON_TRY(write_all(draft_, digest_.finish(), file_));
  if (::fsync(draft_.get()) != 0 || ::rename(draft_name_.c_str(), file_.c_str()) != 0)
    return file_failure("write", file_);
  draft_ = Descriptor();
  return sync_folder(file_.parent_path());
}

Result<ArchiveReader> ArchiveWriter::read_back(std::uint64_t from, std::uint64_t to) const {
  ArchiveReader reader;
  reader.in_.open(draft_name_, std::ios::binary);
  if (!reader.in_.seekg(static_cast<std::streamoff>(from))) return file_failure("read", draft_name_);
  reader.left_ = to - from;
  return reader;
}

Result<std::string> ArchiveReader::read(std::uint64_t count) {
  if (count > left_) return bad_request("The backup ends too early");
  std::string bytes(count, '\0');
  if (!in_.read(bytes.data(), std::ssize(bytes))) return unavailable("The backup cannot be read to its end");
  left_ -= count;
  return bytes;
}

Result<ArchiveReader> ArchiveReader::open(const std::filesystem::path& file) {
  ArchiveReader reader;
  reader.in_.open(file, std::ios::binary);
  if (!reader.in_) return file_failure("read", file);
  const std::uint64_t size = std::filesystem::is_regular_file(file) ? std::filesystem::file_size(file) : 0;
  reader.left_ = size;
  if (reader.read(magic.size()) != magic)
    return bad_request("{} is not a backup that this Carbon can read", file.native());
  crypto::Hasher digest(crypto::Hasher::Algorithm::sha256);
  digest.update(magic);
  while (reader.left_ > digest_bytes) {
    CARBON_ASSIGN(const std::string piece, reader.read(std::min(reader.left_ - digest_bytes, mib)));
    digest.update(piece);
  }
  if (reader.read(digest_bytes) != digest.finish()) return bad_request("{} is damaged, or cut short", file.native());
  reader.in_.seekg(magic.size());
  reader.left_ = size - magic.size() - digest_bytes;
  return reader;
}

Result<std::optional<Record>> ArchiveReader::next() {
  if (left_ == 0) return std::nullopt;
  CARBON_ASSIGN(const std::string head, read(1 + size_bytes));
  std::uint64_t size = 0;
  for (const char byte : head.substr(1)) size = (size << 8U) | static_cast<unsigned char>(byte);
  CARBON_ASSIGN(std::string content, read(size).and_then(zstd_decompress));
  return Record{static_cast<Record::Type>(head.front()), std::move(content)};
}

}  // namespace carbon::server
