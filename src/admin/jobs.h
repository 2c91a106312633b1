#pragma once

#include "auth/context.h"
#include "state/page.h"

namespace carbon::catalog {

/// Jobs as callers meet them: a tenant's, or in the platform's context the server's. Each kind says who may see and
/// cancel its jobs.

struct JobFilter {
  std::optional<std::string> kind;
  std::optional<ObjectId> object;
  std::optional<jobs::State> state;
};

/// The newest first.
Result<Page<jobs::Job>> list_jobs(const Context& context, const JobFilter& filter, const PageRequest& request);
/// With a `kind`, it finds no job of another.
Result<jobs::Job> find_job(const Context& context, std::string_view id, std::optional<std::string_view> kind = {});
/// It does nothing for one that has ended.
Result<void> cancel_job(const Context& context, std::string_view id, std::optional<std::string_view> kind = {});

}  // namespace carbon::catalog
