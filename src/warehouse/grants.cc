#include "warehouse/grants.h"

#include <algorithm>

#include "admin/grants.h"
#include "base/text.h"
#include "connections/tables.h"

namespace carbon::warehouse {
namespace {

using access::Privilege;
using identity::SubjectType;

constexpr auto privilege_words = std::to_array<std::pair<std::string_view, Privilege>>({
    {"select", Privilege::table_read_data},
    {"modify", Privilege::table_write_data},
    {"browse", Privilege::table_read_properties},
    {"alter", Privilege::table_write_properties},
    {"create table", Privilege::table_create},
    {"create schema", Privilege::namespace_create},
    {"drop", Privilege::table_drop},
    {"manage", Privilege::catalog_manage_access},
});

struct Grantee {
  std::optional<SubjectType> type;
  std::string name;
};

struct Grants {
  std::set<Privilege> privileges;
  bool is_all = false;
  catalog::ObjectName on;
  std::vector<Grantee> grantees;
};

Result<void> read_privileges(Parsing& statement, bool grants, Grants& wanted) {
  std::set<std::string> writes;
  do {
    const auto* word =
        std::ranges::find_if(privilege_words, [&](const auto& each) { return statement.take(each.first); });
    if (word != privilege_words.end()) {
      wanted.privileges.insert(word->second);
    } else if (statement.take_any({"all privileges", "all"})) {
      wanted.is_all = true;
    } else if (statement.is_at("insert") || statement.is_at("update") || statement.is_at("delete")) {
      writes.insert(to_lower(statement.next().typed));
      wanted.privileges.insert(Privilege::table_write_data);
    } else if (statement.is_at("usage") || statement.is_at("use")) {
      return statement.refuse("Nobody needs USAGE: a grant on a table makes the schemas above it visible");
    } else if (const Result<Privilege> own = access::parse_privilege(statement.peek().typed)) {
      wanted.privileges.insert(*own);
      statement.next();
    } else {
      return statement.expected("a privilege, such as SELECT, MODIFY or TABLE_READ_DATA");
    }
  } while (statement.take(","));
  if (grants && !writes.empty() && writes.size() < 3)
    return statement.refuse("One privilege covers every write, so INSERT, UPDATE and DELETE go together; grant MODIFY");
  if (statement.is_at("("))
    return statement.refuse("A grant is on a whole table. To hide columns, set a policy with masks");
  return {};
}

Result<Grantee> read_grantee(Parsing& statement) {
  Grantee grantee;
  sql::Reader ahead = statement;
  ahead.next();
  if (ahead.peek().is_name() || ahead.peek().kind == sql::Token::Kind::text) {
    if (statement.take("role")) {
      grantee.type = SubjectType::role;
    } else if (statement.take("group")) {
      grantee.type = SubjectType::group;
    } else if (statement.take_any({"user", "principal"})) {
      grantee.type = SubjectType::principal;
    }
  }
  if (statement.peek().kind == sql::Token::Kind::text) {
    grantee.name = statement.next().value();
  } else {
    CARBON_ASSIGN(const catalog::TypedName typed, statement.name("a principal, a group or a role"));
    grantee.name = catalog::path_text(typed.path());
  }
  return grantee;
}

Result<Grants> read_grants(Parsing& statement, std::string_view preposition) {
  Grants wanted;
  CARBON_TRY(read_privileges(statement, preposition == "to", wanted));
  CARBON_TRY(statement.expect("on"));
  if (statement.is_at("all tables"))
    return statement.refuse("A grant ON SCHEMA reaches all its tables, later ones too");
  CARBON_ASSIGN(const catalog::View view, statement.command.context.view());
  CARBON_ASSIGN(wanted.on, statement.object(view));
  CARBON_TRY(statement.expect(preposition));
  do {
    CARBON_ASSIGN(wanted.grantees.emplace_back(), read_grantee(statement));
  } while (statement.take(","));
  if (statement.is_at("with grant")) return statement.refuse("There is no grant option; grant MANAGE too");
  CARBON_TRY(statement.expect_end());
  return wanted;
}

/// Its failure shows which names are free, so the caller must manage access.
Result<catalog::SubjectPtr> find_grantee(const catalog::View& view, const Grantee& grantee) {
  if (grantee.type) return find_subject(view, {*grantee.type, grantee.name});
  std::vector<catalog::SubjectPtr> found;
  for (const SubjectType type : {SubjectType::principal, SubjectType::group, SubjectType::role}) {
    if (const auto subject = find_subject(view, {type, grantee.name})) found.push_back(*subject);
  }
  if (found.empty()) return not_found("There is no principal, group or role {}", grantee.name);
  if (found.size() == 1) return found.front();
  return bad_request("{0} is both a {1} and a {2}; write {3} or {4} before it", grantee.name,
                     identity::subject_types[found[0]->type], identity::subject_types[found[1]->type],
                     to_upper(identity::subject_types[found[0]->type]),
                     to_upper(identity::subject_types[found[1]->type]));
}

using Edit = std::function<Result<std::int64_t>(catalog::Change&, const identity::Subject&, access::Target)>;

/// Gives a SELECT of how many grants were made or ended.
Result<sql::Query> edit_each(Parsing& statement, const Grants& wanted, std::string_view column, const Edit& edit) {
  CARBON_ASSIGN(const catalog::Context context, statement.command.as_statement());
  CARBON_ASSIGN(
      const std::int64_t count, context.change<std::int64_t>([&](catalog::Change& change) -> Result<std::int64_t> {
        CARBON_ASSIGN(const access::Target target, find_object(change, wanted.on, Privilege::catalog_manage_access));
        std::int64_t sum = 0;
        for (const Grantee& grantee : wanted.grantees) {
          CARBON_ASSIGN(const catalog::SubjectPtr subject, find_grantee(change, grantee));
          CARBON_ASSIGN(const std::int64_t edited, edit(change, *subject, target));
          sum += edited;
        }
        return sum;
      }));
  return statement.answer(fmt::format("SELECT {} AS {}", count, column));
}

}  // namespace

Result<sql::Query> grant(Parsing& statement) {
  CARBON_ASSIGN(Grants wanted, read_grants(statement, "to"));
  CARBON_TRY(connections::enroll(statement.command.context, wanted.on, Privilege::catalog_manage_access));
  if (wanted.is_all) wanted.privileges.insert(Privilege::catalog_manage_content);
  return edit_each(
      statement, wanted, "granted",
      [&](catalog::Change& change, const identity::Subject& subject, access::Target) -> Result<std::int64_t> {
        std::int64_t made = 0;
        for (const Privilege privilege : wanted.privileges) {
          const std::int64_t seq = change.state().revision.seq;
          CARBON_TRY(add_grant(change, {subject.type, subject.name}, privilege, wanted.on));
          made += change.state().revision.seq > seq ? 1 : 0;
        }
        return made;
      });
}

Result<sql::Query> revoke(Parsing& statement) {
  CARBON_ASSIGN(const Grants wanted, read_grants(statement, "from"));
  return edit_each(
      statement, wanted, "revoked",
      [&](catalog::Change& change, const identity::Subject& subject, access::Target target) -> Result<std::int64_t> {
        std::int64_t ended = 0;
        for (const access::Grant& each : change.state().grants_on(target.id)) {
          if (each.subject != subject.id || (!wanted.is_all && !wanted.privileges.contains(each.privilege))) continue;
          CARBON_TRY(revoke_grant(change, each.id));
          ++ended;
        }
        const access::PrivilegeSet held =
            catalog::shown_as_held(access::decide(change.state(), {{subject.id}}, target));
        const bool keeps = wanted.is_all
                               ? !held.empty()
                               : std::ranges::any_of(wanted.privileges, [&](Privilege each) { return held.has(each); });
        if (ended > 0 || !keeps) return ended;
        return bad_request("{} has no such grant to revoke, but holds that through another one; SHOW GRANTS lists them",
                           subject.name);
      });
}

Result<sql::Query> show_grants(Parsing& statement) {
  CARBON_ASSIGN(const catalog::View view, statement.command.context.view());
  std::string condition = "true";
  const auto read_whose = [&] -> Result<void> {
    CARBON_ASSIGN(const Grantee grantee, read_grantee(statement));
    condition += fmt::format(" AND grantee IN ({}, {})", statement.bound(grantee.name),
                             statement.bound(concat(statement.command.context.tenant().name, ".", grantee.name)));
    if (grantee.type)
      condition += " AND grantee_type = " + statement.bound(std::string(identity::subject_types[*grantee.type]));
    return {};
  };
  if (!statement.is_at_end() && !statement.is_at("on") && !statement.is_at("to")) CARBON_TRY(read_whose());
  if (statement.take("on")) {
    CARBON_ASSIGN(const catalog::ObjectName on, statement.object(view));
    CARBON_ASSIGN(const access::Target target, find_object(view, on, std::nullopt));
    condition += " AND (object_id IS NULL";
    for (ObjectId id = target.id; !id.is_nil(); id = view.state().parent(id))
      condition += " OR object_id = " + statement.bound(view.state().target(id).id_text().value());
    condition += ')';
  }
  if (statement.take("to")) CARBON_TRY(read_whose());
  CARBON_TRY(statement.expect_end());
  return statement.answer(
      concat("SELECT grantee, grantee_type, privilege, object_type, object_name FROM information_schema.grants WHERE ",
             condition, " ORDER BY grantee, object_name, privilege"));
}

}  // namespace carbon::warehouse
