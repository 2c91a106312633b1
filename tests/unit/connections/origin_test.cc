#include "connections/origin.h"

#include <future>

#include "outbound/listener.h"
#include "support.h"

namespace carbon::connections {
namespace {

using testing::must;

Result<Settings> settings_for(std::string_view host) {
  const json::Object request{{"type", "postgresql"}, {"host", host}, {"database", "crm"}, {"user", "carbon"}};
  return new_settings({request});
}

TEST(ConnectionSettings, ANewOneVerifiesTlsUnlessItsHostIsLoopback) {
  for (const char* host : {"db.example.com", "10.0.0.1", "2001:db8::1", "localhost.example.com", "127.example.com"})
    EXPECT_EQ(must(settings_for(host)).tls, Tls::verify_full) << host;
  for (const char* host : {"LOCALHOST", "127.0.0.1", "127.1.2.3", "::1", "[::1]"})
    EXPECT_EQ(must(settings_for(host)).tls, Tls::prefer) << host;
}

TEST(ConnectionSettings, ANewOneCannotHaveALinkLocalAddress) {
  for (const char* host : {"169.254.169.254", "[fe80::1]", "::ffff:169.254.0.1"})
    EXPECT_TRUE(testing::fails(settings_for(host), ErrorKind::bad_request, "link-local")) << host;
}

TEST(ConnectionSettings, OneThatAnEarlierReleaseStoredWorksAsItDid) {
  const Settings stored = Settings::of(
      {.settings =
           R"({"type": "postgresql", "host": "db.example.com", "port": 5432, "database": "crm", "user": "carbon",
                       "tls": "prefer", "ca_certificate": null, "suspend_grants": true, "sealed_password": "x"})"});
  EXPECT_EQ(stored.tls, Tls::prefer);
  EXPECT_TRUE(stored.allow_row_security);
  EXPECT_FALSE(Settings::of({.settings = must(settings_for("db.example.com")).stored()}).allow_row_security);
}

TEST(Origin, ItConnectsToTheAddressesThatWereJudgedAndDoesNotResolveTheNameAgain) {
  for (const Product product : {Product::postgresql, Product::mysql}) {
    const testing::Listener listener("127.0.0.3");
    Origin::Login login{.name = "crm", .settings = must(settings_for("localhost"))};
    login.settings.product = product;
    login.settings.port = listener.port();
    login.settings.tls = Tls::disable;
    login.resolver = [](const std::string&) { return std::vector<std::string>{"127.0.0.2", "127.0.0.3"}; };
    const auto call = std::async(std::launch::async, [&] { return Origin::open(login); });
    EXPECT_TRUE(listener.is_called_within(30'000)) << product_names[product];
    call.wait();
  }
}

}  // namespace
}  // namespace carbon::connections
