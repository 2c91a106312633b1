#include "base/codec.h"

#include "support.h"

namespace carbon::testing::messages {

// NOLINTBEGIN(misc-use-internal-linkage): the codec needs its structs to have linkage
struct Address {
  std::string host;
  std::int64_t port = 80;
  json::Text zone;

  static json::About about() { return {.name = "Address", .defaults = "port", .ranges = {{"port", 1, 65'535}}}; }
};

struct Service {
  std::vector<std::string> space;
  Address address;
  json::OneOf<"plain verify-full"> tls;
  std::optional<Address> fallback;
  json::Nullable<json::BigId> snapshot;
  json::Items<std::string> tags;
  bool is_new = false;

  static json::About about() {
    return {.flat = "address",
            .defaults = "namespace tags new",
            .renamed = {{"is_new", "new"}},
            .notes = {{"host", "Its name"}}};
  }
};

struct Move {
  json::Patch<Address> to;

  static json::About about() { return {.required = "port", .refused = {{"host", "A host is for good"}}}; }
};

struct Misspelled {
  bool flag = false;

  static json::About about() { return {.defaults = "flog"}; }
};
// NOLINTEND(misc-use-internal-linkage)

namespace {

template <class T>
Result<T> read(std::string_view text) {
  return json::read<T>(parsed(text));
}

TEST(Codec, WhatIsReadIsWrittenWithItsDefaultsAndInOneSpelling) {
  const auto service = must(read<Service>(
      R"({"host": "a", "tls": "VERIFY_FULL", "port": null, "tags": "x", "snapshot": "9007199254740993"})"));
  EXPECT_EQ(json::write(service),
            parsed(R"({"namespace": [], "host": "a", "port": 80, "zone": null, "tls": "verify-full",
      "snapshot": "9007199254740993", "tags": ["x"], "new": false})"));
}

TEST(Codec, ARefusalNamesTheFieldAndWhatItTakes) {
  const auto with = [](std::string_view more) {
    return read<Service>(fmt::format(R"({{"host": "a", "tls": "plain"{}}})", more));
  };
  EXPECT_TRUE(with("").has_value());
  for (const auto& [more, reason] : {
           std::pair{R"(, "prot": 1)", R"(Unknown field "prot" in the request; did you mean "port"?)"},
           {R"(, "port": 0)", R"(Field "port" in the request must be a whole number from 1 to 65535, not 0)"},
           {R"(, "new": "yes")", R"(Field "new" in the request must be true or false)"},
           {R"(, "tls": "some")", R"(must be plain or verify-full, not "some")"},
           {R"(, "namespace": "a")", R"(Field "namespace" in the request must be an array)"},
           {R"(, "namespace": [1])", R"(Each item of the field "namespace" in the request must be a string)"},
           {R"(, "fallback": {})", R"(Missing field "host" in fallback)"},
           {R"(, "fallback": {"host": "b", "tls": "plain"})", R"(Unknown field "tls" in fallback)"},
           {R"(, "host": null)", R"(Missing field "host" in the request)"},
       }) {
    EXPECT_TRUE(fails(with(more), ErrorKind::bad_request, reason));
  }
  EXPECT_TRUE(fails(read<Service>("[]"), ErrorKind::bad_request, "Expected a JSON object for the request"));
}

TEST(Codec, APatchChangesOnlyWhatItHas) {
  const Address moved = json::patched(Address{"a", 1, "north"}, must(read<Move>(R"({"port": 2, "zone": null})")).to);
  EXPECT_EQ(json::write(moved), parsed(R"({"host": "a", "port": 2, "zone": "north"})"));
  EXPECT_TRUE(fails(read<Move>(R"({"port": 2, "host": "b"})"), ErrorKind::bad_request, "A host is for good"));
  EXPECT_TRUE(fails(read<Move>(R"({"zone": "south"})"), ErrorKind::bad_request, R"(Missing field "port")"));
  EXPECT_TRUE(fails(read<Move>(R"({"port": 0})"), ErrorKind::bad_request, "from 1 to 65535"));
}

TEST(Codec, WhatIsStoredMayLackFieldsAndHaveThoseOfALaterRelease) {
  const auto stored = json::read_stored<Service>(parsed(R"({"port": 0, "later": 1, "fallback": {"later": 2}})"));
  EXPECT_EQ(std::pair(stored.address.port, stored.fallback.value().port), std::pair(0L, 80L));
  EXPECT_ANY_THROW(json::read_stored<Service>(parsed(R"({"port": "80"})")));
}

TEST(Codec, TheSchemaSaysWhatTheReaderTakes) {
  json::Schemas schemas{.is_request = true};
  const json::Value schema = json::schema_of<Service>(schemas);
  EXPECT_EQ(schema.at("required"), parsed(R"(["host", "tls"])"));
  EXPECT_EQ(schema.at_pointer("/properties/host"), parsed(R"({"type": "string", "description": "Its name"})"));
  EXPECT_EQ(schema.at_pointer("/properties/port"),
            parsed(R"({"type": "integer", "minimum": 1, "maximum": 65535, "default": 80})"));
  EXPECT_EQ(schema.at_pointer("/properties/fallback/$ref"), "#/components/schemas/Address");
  EXPECT_TRUE(schemas.named.contains("Address"));

  json::Schemas answers;
  EXPECT_EQ(json::schema_of<Service>(answers).at("required"), parsed(R"(["host", "zone", "tls", "snapshot"])"));
  EXPECT_THROW(json::schema_of<Misspelled>(answers), std::logic_error);
}

}  // namespace
}  // namespace carbon::testing::messages
