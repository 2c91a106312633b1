#pragma once

#include "auth/context.h"
#include "auth/view.h"

namespace carbon::loading {

/// A prefix in a bucket from which an operator has allowed a tenant to copy files. Like a new connection it is closed:
/// only the role `admin` and a grant of TABLE_READ_DATA on the source open it.
struct Source {
  ObjectId id;
  ObjectId parent;  ///< always nil
  std::string name;
  std::string storage;  ///< the profile whose key reads it
  std::string location;

  static json::About about() { return {.name = "Source", .omitted = "parent"}; }
};

struct NewSource {
  std::string name;
  std::string location;
  std::optional<std::string> storage;

  static json::About about() {
    return {.name = "NewSource",
            .notes = {{"location", "As in s3://bucket/landing"},
                      {"storage", "The storage profile that reaches it; by default the tenant's"}}};
  }
};

/// These two are for operators.
Result<Source> create_source(const catalog::Context& context, const NewSource& request);
Result<void> delete_source(const catalog::Context& context, const std::string& name);
/// Those in which the caller holds anything.
Result<std::vector<Source>> list_sources(const catalog::View& view);

/// One that has the place in it, and that the caller may read. It fails too if any tenant may have tables there.
Result<Source> find_source(const catalog::View& view, const std::string& place);

void add_sources(catalog::Registry& registry);

}  // namespace carbon::loading
