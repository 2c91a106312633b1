#pragma once

#include "documents/shown.h"

/// Making, saving, publishing and dropping documents. Each but the first needs DOCUMENT_WRITE.
namespace carbon::documents {

inline constexpr std::size_t max_tenant_documents = 2000;
inline constexpr std::size_t max_own_documents = 500;
inline constexpr std::int64_t kept_versions = 200;

struct NewDocument {
  std::string name;
  Content content;
  bool publish = true;

  static json::About about() {
    return {.name = "NewDocument",
            .flat = "content",
            .defaults = "publish",
            .notes = {{"publish", "If false it is a draft, which only its writers see"}}};
  }
};

/// Anyone may. They are granted DOCUMENT_WRITE and CATALOG_MANAGE_ACCESS on it.
Result<ShownDocument> create_document(const catalog::Context& context, const NewDocument& request);

struct Save {
  std::int64_t version = 0;
  Content content;
  bool publish = false;
  bool merge = false;
  bool overrule = false;

  static json::About about() {
    return {.name = "DocumentSave",
            .flat = "content",
            .defaults = "publish merge overrule",
            .notes = {{"version", "The one that was edited. If another has been saved since, the answer is 409"},
                      {"merge", "Keep the others' changes too. The answer is 409 only if both changed one thing"},
                      {"overrule", "With `merge`: where both changed one thing, this counts"}}};
  }
};

/// Adds a version, unless the latest says the same.
Result<ShownDocument> save_document(const catalog::Context& context, ObjectId id, const Save& request);

Result<ShownDocument> publish_document(const catalog::Context& context, ObjectId id, std::int64_t version);
/// Saves its content as the draft.
Result<ShownDocument> restore_version(const catalog::Context& context, ObjectId id, std::int64_t version);
Result<void> rename_document(const catalog::Context& context, ObjectId id, const std::string& name);

/// To the trash, for the tenant's `trash_seconds`.
Result<void> drop_document(const catalog::Context& context, ObjectId id);
/// From the trash, for good.
Result<void> purge_document(const catalog::Context& context, ObjectId id);
Result<void> undrop_document(const catalog::Context& context, ObjectId id, const std::optional<std::string>& name);

}  // namespace carbon::documents
