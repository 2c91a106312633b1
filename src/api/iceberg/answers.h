#pragma once

#include "api/route_group.h"
#include "tables/keys.h"
#include "tables/load.h"

/// Iceberg's answers. Those that hold metadata are put together from ready bytes, and never copy it.
namespace carbon::api::iceberg_rest {

enum class Form : std::uint8_t {
  full,       ///< the metadata, its location, the configuration and the key
  refs_only,  ///< the same with only the snapshots that refs name
  committed,  ///< the metadata and its location
};

/// For a GET that has this answer's tag in `If-None-Match`, 304. The tag covers the key as well as the metadata, so a
/// client never keeps a key that would not be given now.
Answer metadata_answer(const Call& call, const Result<catalog::Loaded>& loaded, Form form);

/// A load's answer with its `kind` and `version`. Its metadata is null if the version is the one that is `known`.
Result<std::string> resolved_object(const Call& call, const catalog::Loaded& loaded, Form form, std::string_view known);
Result<std::string> screening_json(const Call& call, const catalog::Screening& screening);

Answer credentials_answer(const Call& call, const catalog::TableKey& vended);

/// One page of a listing, with a `next-page-token` unless it is the last.
Answer listing_answer(std::string_view key, json::Array items, const std::optional<std::string>& next);

/// Route::answer_again for the routes that answer in these forms.
Answer full_again(Call& call, const json::Object& outcome);
Answer committed_again(Call& call, const json::Object& outcome);

}  // namespace carbon::api::iceberg_rest
