#pragma once

#include "cli/client.h"
#include "cli/dotted_names.h"

/// From what people type to what the API takes.
namespace carbon::cli {

inline constexpr const char* object_help =
    "A namespace, connection or table as in sales.orders, a table's id, source:NAME, document:NAME, or tenant: for "
    "everything. "
    "Put namespace: or table: before a name that is both";

/// The API's `on` for an OBJECT.
Result<json::Object> find_object(const Client& client, std::string_view typed);
/// The same for a connection, or a schema or table of one.
Result<json::Object> on_foreign(const Levels& levels);
/// The reverse.
std::string object_text(const json::Value& on);
/// What follows the name of a dropped table in a list of grants or policies, since another may have that name by now.
std::string trash_mark(const json::Value& item);

/// Fails if the flags `--principal`, `--group` or `--role` name one that is known not to exist. A caller who may not
/// look is given the benefit of the doubt.
Result<void> check_subjects(const Session& session);

/// `{"namespace": [...], "name": "..."}` for a dotted name.
Result<json::Object> table_identifier(std::string_view typed);

enum class InTrash : bool { no, yes };
/// The API's description of the table or view with this dotted name or id.
Result<json::Value> find_table(const Client& client, std::string_view typed, InTrash in_trash = InTrash::no);
/// The id of a table, a view or a foreign table.
Result<std::string> find_id(const Client& client, std::string_view typed);
/// By its name, or its id.
Result<std::string> find_document_id(const Client& client, std::string_view typed, InTrash in_trash = InTrash::no);
/// The API's path of the one that the parameter TABLE names, and then `rest`.
Result<std::string> table_route(const Session& session, std::string_view rest);
Parameter table_parameter();

}  // namespace carbon::cli
