#include "auth/subject_name.h"

namespace carbon::catalog {

using identity::Subject;
using identity::SubjectType;

Result<SubjectPtr> find_subject(const View& view, const SubjectName& name) {
  const std::string qualifier = view.context().tenant().name + '.';
  const bool is_client_id =
      name.type == SubjectType::principal && name.name.starts_with(qualifier) && !identity::is_external(name.name);
  SubjectPtr found = view.state().subject_named(name.type, name.name.substr(is_client_id ? qualifier.size() : 0));
  if (!found) return not_found("There is no {} {}", identity::subject_types[name.type], name.name);
  return found;
}

Subject new_subject(const SubjectName& name, std::int64_t now_ms) {
  const bool external = name.type == SubjectType::principal && identity::is_external(name.name);
  return {.id = external ? identity::external_id(name.name) : SubjectId::random(),
          .type = name.type,
          .name = name.name,
          .created_ms = now_ms,
          .kind = identity::is_external_service(name.name) ? identity::PrincipalKind::service
                                                           : identity::PrincipalKind::person};
}

}  // namespace carbon::catalog
