#pragma once

#include "auth/restrictions.h"
#include "policies/options.h"
#include "policies/projection.h"

/// Which projections readers have asked for, as the table `demands` has it.
namespace carbon::policies {

/// A build is a job of this kind, on its table.
inline constexpr const char* build_kind = "projection";

struct BuildKey {
  TenantId tenant;
  ObjectId table;
  std::string digest;  ///< the restriction's key

  static BuildKey of(const jobs::Job& job) { return {job.tenant, job.object, job.key.substr(job.key.find(' ') + 1)}; }
  std::string job_key() const { return table.hex() + ' ' + digest; }
  auto operator<=>(const BuildKey&) const = default;
};

struct Fault {
  std::string shown;  ///< to readers
  std::string cause;  ///< it may quote hidden data
};

struct BuildRequest {
  BuildKey key;
  std::string restriction;
  std::int64_t used_ms = 0;
  std::optional<Fault> fault;  ///< of the last build
  /// Later by twice as long as it had run, so that a long one is not tried often.
  std::optional<std::int64_t> failed_ms;
};

/// Counts as a use, and queues a build.
std::vector<database::Statement> want(const BuildKey& key, const access::Restriction& restriction, std::int64_t now_ms);
database::Statement note_use(const BuildKey& key, std::int64_t now_ms);

Result<std::optional<BuildRequest>> find_request(database::Database& database, const BuildKey& key);
/// In order of key.
Result<std::vector<BuildRequest>> requests_after(database::Database& database, const BuildKey& after,
                                                 std::size_t limit);
/// Its build, if one is waiting or running. The progress has `written_bytes`.
Result<std::optional<jobs::Job>> find_build_job(database::Database& database, const BuildKey& key);

/// Removes the request and its projection, whose files go once no key can be reading them.
void withdraw(catalog::Draft& draft, const BuildKey& key, std::string_view reason);
/// The same for all of a table's.
void withdraw_all(catalog::Draft& draft, ObjectId table, std::string_view reason);

/// A CommitParticipant: marks the table's projections as stale, and has those built that are to keep up.
Result<void> follow_commit(const Options& options, catalog::Change& change, const catalog::TablePtr& before,
                           const catalog::Table& after, const ledger::Entry& entry);

/// One attempt's claim on the request's row, which a later attempt takes over. Whatever needs it then fails with
/// canceled.
class Attempt {
 public:
  Attempt(catalog::Catalog& catalog, jobs::Lease& of_job, const BuildRequest& request)
      : lease(of_job), key(request.key), restriction(access::Restriction::in(request.restriction)), catalog_(catalog) {}

  Result<void> begin() const;
  /// From now on the session's token reaches these tables. `mappings` has the metadata of each, by its id.
  Result<void> admit(Uuid session, std::string source, std::string target, const json::Object& mappings) const;
  /// Keeps a place from being swept.
  database::Statement hold(ObjectId place) const;
  /// Shuts the engine out, and gives the target as that has left it.
  Result<std::string> dismiss() const;
  /// Fails unless both the lease and the claim stand.
  Result<void> confirm(catalog::Draft& draft) const;
  database::Statement end(const std::optional<Fault>& fault = std::nullopt) const;

  jobs::Lease& lease;
  const BuildKey key;
  const access::Restriction restriction;

 private:
  database::Statement with(const char* sql, std::vector<database::Value> more) const;

  catalog::Catalog& catalog_;
  const Instant began_ = this_instant();
};

}  // namespace carbon::policies
