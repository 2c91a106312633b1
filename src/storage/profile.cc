#include "storage/profile.h"

#include <algorithm>

#include "base/text.h"

namespace carbon::storage {
namespace {

bool is_made_of(std::string_view text, std::string_view punctuation) {
  return std::ranges::all_of(text, [&](char c) { return is_ascii_alnum(c) || punctuation.contains(c); });
}

Result<void> clean_endpoint(std::string_view field, std::string& endpoint) {
  endpoint = without_trailing(endpoint, '/');
  const bool web = endpoint.starts_with("http://") || endpoint.starts_with("https://");
  if (endpoint.empty() || (web && is_made_of(host_of(endpoint), "-._:[]"))) return {};
  return bad_request("The {} must be a URL with no path, user or bucket, as in https://s3.example.com", field);
}

Result<void> check_r2(const Profile& profile) {
  if (profile.address.endpoint.empty()) {
    return bad_request("An R2 profile needs an endpoint, as in https://ACCOUNT.r2.cloudflarestorage.com");
  }
  if (!profile.role_arn.empty() || !profile.sts_endpoint.empty() || profile.machine_identity) {
    return bad_request("R2 has no roles: leave out role_arn, sts_endpoint and machine_identity");
  }
  return {};
}

}  // namespace

std::string_view host_of(std::string_view endpoint) { return endpoint.substr(endpoint.find("://") + 3); }

json::Object to_json(const Profile& profile) {
  return {{"name", profile.name},
          {"type", profile_types[profile.type]},
          {"bucket", profile.address.bucket},
          {"endpoint", json::unless_empty(profile.address.endpoint)},
          {"region", profile.address.region},
          {"path_style", profile.address.path_style},
          {"role_arn", json::unless_empty(profile.role_arn)},
          {"sts_endpoint", json::unless_empty(profile.sts_endpoint)},
          {"machine_identity", profile.machine_identity},
          {"access_key_id", json::unless_empty(profile.access_key_id)},
          {"tenant", json::unless_empty(profile.tenant)}};
}

Result<Profile> parse_profile(const json::Fields& fields, Profile base) {
  const bool is_new = base.name.empty();
  CARBON_TRY(fields.update({{"name", &base.name},
                            {"bucket", &base.address.bucket},
                            {"endpoint", &base.address.endpoint},
                            {"region", &base.address.region},
                            {"role_arn", &base.role_arn},
                            {"sts_endpoint", &base.sts_endpoint},
                            {"access_key_id", &base.access_key_id},
                            {"tenant", &base.tenant}}));
  if (is_new) {
    CARBON_ASSIGN(const std::string type_name, fields.required<std::string>("type"));
    const auto type = profile_types.parse(to_lower(type_name));
    if (!type) return bad_request("Unknown storage type \"{}\"; use s3 or r2", type_name);
    base.type = *type;
    base.address.path_style = !base.address.endpoint.empty();
  }
  CARBON_ASSIGN(base.address.path_style, fields.value_or("path_style", base.address.path_style));
  CARBON_ASSIGN(base.machine_identity, fields.value_or("machine_identity", base.machine_identity));
  return base;
}

Result<Profile> completed(Profile profile) {
  StoreAddress& address = profile.address;
  if (address.bucket.size() < 3 || address.bucket.size() > 63 || !is_made_of(address.bucket, "-.")) {
    return bad_request("The bucket \"{}\" must be a bare name of 3 to 63 letters, digits, dashes and dots",
                       address.bucket);
  }
  CARBON_TRY(clean_endpoint("endpoint", address.endpoint));
  CARBON_TRY(clean_endpoint("sts_endpoint", profile.sts_endpoint));
  if (profile.type == ProfileType::r2) {
    CARBON_TRY(check_r2(profile));
  } else if (address.endpoint.empty() && (address.region.empty() || profile.role_arn.empty())) {
    return bad_request("A profile without an endpoint is on AWS, and needs a region and a role_arn");
  }
  if (address.region.empty()) address.region = profile.type == ProfileType::r2 ? "auto" : "us-east-1";
  if (!is_made_of(address.region, "-_")) return bad_request("\"{}\" is not a region", address.region);
  if (profile.machine_identity != profile.access_key_id.empty()) {
    return bad_request("A profile needs either an access_key_id with its secret_access_key, or machine_identity");
  }
  if (printable(profile.access_key_id) != profile.access_key_id) {
    return bad_request("The access_key_id holds a control character");
  }
  return profile;
}

}  // namespace carbon::storage
