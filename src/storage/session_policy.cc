#include "storage/session_policy.h"

#include "base/json.h"
#include "base/text.h"

namespace carbon::storage {
namespace {

constexpr std::size_t max_policy_characters = 2048;

}  // namespace

Result<std::string> session_policy(std::string_view bucket, std::span<const std::string> prefixes, Access access,
                                   std::string_view role_arn) {
  if (prefixes.empty()) return bad_request("A storage key needs at least one location");
  const std::vector<std::string_view> role = split(role_arn, ':');
  const std::string_view partition = role.size() > 1 && role[1].starts_with("aws") ? role[1] : "aws";
  const std::string bucket_arn = fmt::format("arn:{}:s3:::{}", partition, bucket);
  json::Array objects;
  json::Array listings;
  for (const std::string& prefix : prefixes) {
    if (!prefix.ends_with('/') || prefix.find_first_of("*?$") != std::string::npos) {
      return bad_request("The prefix \"{}\" of a storage key must end in a slash, and hold no wildcard", prefix);
    }
    objects.emplace_back(fmt::format("{}/{}*", bucket_arn, prefix));
    listings.emplace_back(prefix + '*');
  }
  json::Array actions{"s3:GetObject"};
  if (access == Access::write) {
    actions.insert(actions.end(),
                   {"s3:PutObject", "s3:DeleteObject", "s3:AbortMultipartUpload", "s3:ListMultipartUploadParts"});
  }
  const json::Object on_objects{{"Effect", "Allow"}, {"Action", actions}, {"Resource", objects}};
  const json::Object on_bucket{{"Effect", "Allow"},
                               {"Action", "s3:ListBucket"},
                               {"Resource", bucket_arn},
                               {"Condition", json::Object{{"StringLike", json::Object{{"s3:prefix", listings}}}}}};
  // AWS takes no character above U+00FF in a policy.
  std::string policy = escape_non_ascii(
      json::serialize(json::Object{{"Version", "2012-10-17"}, {"Statement", json::Array{on_objects, on_bucket}}}));
  if (policy.size() > max_policy_characters) {
    return bad_request("a key to all of the table's locations would need a policy of {} characters, and STS takes {}",
                       policy.size(), max_policy_characters);
  }
  return policy;
}

}  // namespace carbon::storage
