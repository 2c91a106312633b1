#include "server/master_keys.h"

#include <mutex>

#include "base/crypto.h"
#include "base/encoding.h"
#include "base/environment.h"
#include "base/files.h"
#include "base/text.h"
#include "server/places.h"

namespace carbon::server {
namespace {

namespace fs = std::filesystem;
using Keys = std::vector<std::string>;

constexpr std::size_t key_bytes = 32;
constexpr const char* key_variable = "CARBON_MASTER_KEY";
constexpr const char* next_variable = "CARBON_NEXT_MASTER_KEY";

Result<std::string> key_in(std::string_view digits, std::string_view origin) {
  std::string key = from_hex(trim(digits)).value_or("");
  if (key.size() != key_bytes) return bad_request("{} must be {} hex digits", origin, 2 * key_bytes);
  return key;
}

Result<std::string> key_in_file(const fs::path& file) {
  CARBON_ASSIGN(const std::string digits, read_secret(file));
  return key_in(digits, file.native());
}

/// The file is written before the database learns of the key, so a crash in between loses nothing.
Result<std::string> generate_in(const fs::path& file) {
  CARBON_TRY(read_or_generate(file, to_hex(crypto::random_bytes(key_bytes))));
  return key_in_file(file);
}

class EnvironmentKeys final : public identity::MasterKeys {
 public:
  explicit EnvironmentKeys(Keys keys) : keys_(std::move(keys)) {}

  Result<Keys> all() const override { return keys_; }
  Result<void> settle(const std::string&) override { return {}; }

  Result<std::string> next() override {
    if (keys_.size() > 1) return keys_.back();
    return bad_request("There is no key to rotate to: first start every replica with the new one in {}", next_variable);
  }

 private:
  const Keys keys_;
};

class FileKeys final : public identity::MasterKeys {
 public:
  explicit FileKeys(const fs::path& file) : file_(file), next_file_(file.native() + ".next") {}

  Result<Keys> all() const override {
    const std::scoped_lock lock(mutex_);
    Keys keys;
    for (const fs::path& file : {file_, next_file_}) {
      if (!fs::exists(file)) continue;
      CARBON_ASSIGN(keys.emplace_back(), key_in_file(file));
    }
    if (keys.empty()) {
      return bad_request("The database has a master key: set {}, or put it back in {}", key_variable, file_.native());
    }
    return keys;
  }

  Result<std::string> next() override {
    const std::scoped_lock lock(mutex_);
    return generate_in(next_file_);
  }

  Result<void> settle(const std::string& current) override {
    const std::scoped_lock lock(mutex_);
    if (key_in_file(next_file_) != current) return {};
    // Backups from before the rotation still need the old one.
    const fs::path old = fmt::format("{}.until-{}", file_.native(), iso_time(system_clock().now_ms()));
    if (::rename(file_.c_str(), old.c_str()) != 0 && errno != ENOENT) return file_failure("rename", file_);
    if (::rename(next_file_.c_str(), file_.c_str()) != 0) return file_failure("rename", next_file_);
    return sync_folder(file_.parent_path());
  }

 private:
  const fs::path file_;
  const fs::path next_file_;
  mutable std::mutex mutex_;
};

fs::path file_of(const Settings& settings) { return settings.data_dir / "master-key"; }

}  // namespace

Result<std::unique_ptr<identity::MasterKeys>> find_master_keys(const Settings& settings) {
  if (!environment(key_variable)) {
    if (environment(next_variable)) return bad_request("{} is set, but {} is not", next_variable, key_variable);
    if (settings.postgres.url.empty()) return std::make_unique<FileKeys>(file_of(settings));
    return bad_request(
        "On PostgreSQL, set {} to the same {} hex digits on every replica; `openssl rand -hex {}` makes them for a new "
        "catalog, and a restored one needs its own",
        key_variable, 2 * key_bytes, key_bytes);
  }
  Keys keys;
  for (const char* name : {key_variable, next_variable}) {
    if (const auto digits = environment(name)) {
      CARBON_ASSIGN(keys.emplace_back(), key_in(*digits, name));
    }
  }
  return std::make_unique<EnvironmentKeys>(std::move(keys));
}

Result<void> generate_master_key(const Settings& settings) {
  if (!environment(key_variable)) CARBON_TRY(generate_in(file_of(settings)));
  return {};
}

}  // namespace carbon::server
