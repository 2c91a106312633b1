#pragma once

#include "pipelines/runs.h"
#include "sql/statement_runner.h"

/// What it would take to make the catalog as a folder of SQL files declares it.
namespace carbon::pipelines {

struct PlanRequest {
  struct File {
    std::string path;
    std::string text;
  };

  std::vector<File> files;
  catalog::Path space;
  std::string time_zone = "UTC";

  static json::About about() {
    return {.name = "PipelineFiles",
            .defaults = "namespace time_zone",
            .notes = {{"namespace", "Of what the files name without one"}}};
  }
};

struct Plan {
  struct Step {
    std::string path;
    std::int64_t line = 1;
    json::OneOf<"schema materialized_view schedule"> kind;
    std::string name;
    json::OneOf<"create rebuild alter keep"> action;
    json::Text reason;
    json::Nullable<Method> method;
    json::Text statement;

    static json::About about() {
      return {.name = "PipelineStep",
              .notes = {{"method", "Of a view's later refreshes, after appends"},
                        {"statement", "That takes the step, if it needs any"}}};
    }
  };
  struct Mistake {
    std::string path;
    std::int64_t line = 1;
    std::string message;
  };

  std::vector<Step> steps;
  std::vector<Mistake> mistakes;

  static json::About about() {
    return {.name = "PipelinePlan", .notes = {{"steps", "In an order in which they can be taken"}}};
  }
};

/// It changes nothing. Queries are examined in a statement of the caller's, for which this thread waits.
Result<Plan> plan_pipeline(const catalog::Context& context, sql::StatementRunner& statements, PlanRequest request);

}  // namespace carbon::pipelines
