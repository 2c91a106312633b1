#pragma once

#include <string>

#include "api/monitor.h"
#include "catalog/catalog.h"
#include "http/router.h"
#include "ontology/options.h"
#include "ontology/proofs.h"

namespace carbon::connections {
class Scans;
}
namespace carbon::cutover {
class Front;
}
namespace carbon::mirror {
class Refresher;
}
namespace carbon::sql {
class Junction;
}
namespace carbon::planning {
class Planner;
}
namespace carbon::projection {
class Projector;
}
namespace carbon::upkeep {
class Keeper;
}
namespace carbon::facts {
class Feed;
class Indexes;
}  // namespace carbon::facts

namespace carbon::api {

/// What the routes work with. It must outlive the router.
struct Service {
  catalog::Catalog& catalog;
  sql::Junction& junction;
  planning::Planner& planner;
  upkeep::Keeper& keeper;
  facts::Feed& feed;
  facts::Indexes& indexes;
  connections::Scans& scans;
  mirror::Refresher& refresher;
  cutover::Front& front;
  projection::Projector& projector;
  Monitor& monitor;
  /// Without a final slash. If empty, addresses in answers follow the request's `Host`.
  std::string public_url;
  ontology::Options ontology;
  std::shared_ptr<ontology::Proofs> proofs = std::make_shared<ontology::Proofs>();
};

/// The Iceberg REST API, Carbon's own, the health checks and the metrics.
void add_routes(http::Router& router, const Service& service);

}  // namespace carbon::api
