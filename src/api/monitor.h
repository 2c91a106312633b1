#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "auth/catalog.h"
#include "base/enum_names.h"
#include "http/server.h"
#include "iceberg/scan/tally.h"

namespace carbon::api {

/// Which requests get a line in the log: those that fail, also those that may change something, or all.
enum class Logged : std::uint8_t { failures, changes, all };
inline constexpr EnumNames<Logged, 3> logged_names{{"failures", "changes", "all"}};

/// The request log and the Prometheus metrics. Safe to share between threads.
class Monitor final : public http::Observer {
 public:
  explicit Monitor(Logged logged = Logged::changes);
  ~Monitor() override;

  void connections_changed(int by) override;
  void connection_refused() override;
  void answered(const http::Request& request, const http::Response& response) override;

  /// Counts a run of a job, or of something that the server does every so often.
  void job_ran(std::string_view name, bool went_well);

  void pg_connections_changed(int by);

  void planned(const std::string& tenant, std::string_view state, const iceberg::Tally& tally);

  /// In Prometheus's text format.
  std::string metrics_text(catalog::Catalog& catalog) const;

  /// Set when the server is about to stop. It then says that it is not ready, and goes on serving.
  std::atomic<bool> draining = false;

 private:
  struct Metrics;

  const Logged logged_;
  std::unique_ptr<Metrics> metrics_;
};

}  // namespace carbon::api
