#pragma once

#include "auth/context.h"
#include "documents/content.h"
#include "state/object_kind.h"

/// Documents as they are stored. A tenant's state has each one's name and versions' numbers, and the database has their
/// contents, which never change.
namespace carbon::documents {

struct Document {
  ObjectId id = ObjectId::random();
  ObjectId parent;
  std::string name;
  std::int64_t latest = 0;
  std::optional<std::int64_t> published;
  /// Of the published version, or else the latest: its tables' names as they are typed, or their ids.
  std::set<catalog::Path> reads;
  SubjectId creator;
  std::string updated_by;
  std::int64_t updated_ms = 0;
  std::optional<std::int64_t> expires_ms;  ///< while it is in the trash

  bool is_dropped() const { return expires_ms.has_value(); }
  std::string id_text() const;
};
using DocumentPtr = std::shared_ptr<const Document>;

struct Version {
  ObjectId document;
  std::int64_t number = 0;
  std::string author;
  std::int64_t time_ms = 0;
  Content content;
};

const catalog::ObjectKind<Document>& all_documents();
const database::Mapping<Version>& version_rows();

/// Also the job that empties their trash.
void add_documents(catalog::Catalog& catalog);

enum class InTrash : bool { no, yes };
/// Whoever manages access to it has both privileges, which they could grant themselves.
bool holds(const catalog::View& view, ObjectId document, access::Privilege privilege);
Result<DocumentPtr> find_document(const catalog::View& view, ObjectId id, access::Privilege needed,
                                  InTrash in_trash = InTrash::no);

/// Readers get only the published one. That is the default, or else the latest.
Result<Version> read_version(const catalog::View& view, const Document& document, std::optional<std::int64_t> number);

/// `type` follows `document.`
ledger::Entry entry_about(const Document& document, std::string_view type, json::Object detail = {});

}  // namespace carbon::documents
