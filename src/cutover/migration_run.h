#pragma once

#include "cutover/front.h"
#include "cutover/inventory.h"
#include "cutover/migration.h"

namespace carbon::cutover {

/// What the steps of a migration share: the way into a tenant, and the report. A table that is refused does not stop
/// the others.
class MigrationRun {
 public:
  using Work = std::function<Result<void>(const Session&)>;

  MigrationRun(catalog::Catalog& catalog, Front& front, jobs::Lease& lease, Migration migration)
      : asked(std::move(migration)), tenant(asked.tenant), catalog_(catalog), front_(front), lease_(lease) {}

  /// Does one piece of work in `tenant` as a request of its own, for which the operator's rights are decided again.
  Result<void> request(std::string_view action, const Work& work) const;
  Result<catalog::Upstream> upstream() const;
  Result<void> change_upstream(const json::Object& fields) const;

  struct Listed {
    ObjectId id;
    TableName name;
    bool is_fronted = false;
  };
  /// The tenant's tables and views, or those that were named.
  Result<std::vector<Listed>> chosen_tables() const;

  /// Fails once the job is no longer wanted.
  Result<void> doing(const std::string& text);
  Progress progress() { return std::bind_front(&MigrationRun::doing, this); }
  void count(const std::string& what) { ++counts_[what]; }
  void problem(const std::string& name, const std::string& text);
  bool has_problems() const { return !problems_.empty(); }
  /// Notes a refusal, and says whether there was none. It fails if a server cannot be reached, which ends the work.
  Result<bool> note(const std::string& name, const Result<void>& outcome);
  Result<void> report() const;

  const Migration asked;
  std::string tenant;
  json::Array moved;

 private:
  catalog::Catalog& catalog_;
  Front& front_;
  jobs::Lease& lease_;
  std::string doing_;
  std::map<std::string, std::int64_t> counts_;
  std::set<std::pair<std::string, std::string>> seen_problems_;
  json::Array problems_;
  Instant reported_;
};

/// Links what the upstream has under its own names, and adds it to `seen`; what is in there is passed over.
Result<void> link_all(MigrationRun& run, std::set<std::string>& seen);

Result<void> front_tables(MigrationRun& run);
Result<void> cut_over_tables(MigrationRun& run);
Result<void> roll_back_tables(MigrationRun& run);
Result<void> detach_upstream(MigrationRun& run);

}  // namespace carbon::cutover
