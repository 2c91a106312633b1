#include "engine/duckdb/tree.h"

namespace carbon::engine::duck {
namespace {

constexpr std::size_t max_tree_depth = 10'000;

class TreeWriter final : public duckdb::Serializer {
 public:
  explicit TreeWriter(json::Value& root) : open_{&root} {
    options.serialize_enum_as_string = true;
    options.serialize_default_values = true;
    // For an older version, some nodes would be left out or worked out.
    options.storage_compatibility = duckdb::StorageCompatibility::Latest();
  }

 protected:
  void OnPropertyBegin(duckdb::field_id_t, const char* tag) override { key_ = tag; }
  void OnPropertyEnd() override {}
  void OnOptionalPropertyBegin(duckdb::field_id_t, const char* tag, bool) override { key_ = tag; }
  void OnOptionalPropertyEnd(bool) override {}
  void OnObjectBegin() override { begin(json::Object()); }
  void OnObjectEnd() override { open_.pop_back(); }
  void OnListBegin(duckdb::idx_t) override { begin(json::Array()); }
  void OnListEnd() override { open_.pop_back(); }
  void OnNullableBegin(bool present) override {
    if (!present) WriteNull();
  }
  void OnNullableEnd() override {}

  using Serializer::WriteValue;
  void WriteNull() override { add(nullptr); }
  void WriteValue(bool value) override { add(value); }
  void WriteValue(std::uint8_t value) override { add(value); }
  void WriteValue(std::int8_t value) override { add(value); }
  void WriteValue(std::uint16_t value) override { add(value); }
  void WriteValue(std::int16_t value) override { add(value); }
  void WriteValue(std::uint32_t value) override { add(value); }
  void WriteValue(std::int32_t value) override { add(value); }
  void WriteValue(std::uint64_t value) override { add(value); }
  void WriteValue(std::int64_t value) override { add(value); }
  void WriteValue(duckdb::hugeint_t) override { add(nullptr); }
  void WriteValue(duckdb::uhugeint_t) override { add(nullptr); }
  void WriteValue(float value) override { add(value); }
  void WriteValue(double value) override { add(value); }
  void WriteValue(duckdb::string_t value) override { WriteValue(value.GetString()); }
  void WriteValue(const std::string& value) override { add(json::Value(value)); }
  void WriteValue(const char* value) override { add(value); }
  void WriteDataPtr(duckdb::const_data_ptr_t, duckdb::idx_t) override { add(nullptr); }

 private:
  json::Value& add(json::Value value) {
    if (json::Array* items = open_.back()->if_array()) return items->emplace_back(std::move(value));
    json::Object& node = open_.back()->as_object();
    // A member that hid another would hide it from the box too.
    while (node.contains(key_)) key_ += '\'';
    return node[key_] = std::move(value);
  }

  void begin(json::Value container) {
    if (open_.size() == max_tree_depth) throw duckdb::ParserException("The statement is nested too deeply");
    open_.push_back(&add(std::move(container)));
  }

  std::vector<json::Value*> open_;
  std::string key_;
};

}  // namespace

json::Value tree_of(const std::function<void(duckdb::Serializer&)>& serialize) {
  json::Value root = json::Object();
  TreeWriter writer(root);
  serialize(writer);
  return root;
}

}  // namespace carbon::engine::duck
