"""Getting in, staying in and getting out."""

import re

from harness.api import UNAUTHENTICATED, ok, refusal
from harness.keycloak import PASSWORD, Realm
from harness.tenant import Bearer, id_of
from playwright.sync_api import expect


def test_a_wrong_secret_is_refused_and_the_right_one_leads_to_the_view_that_was_asked_for(console, tenant, owner):
    console.open(f"t/{tenant.name}/tables/{id_of(tenant.table())}/details")
    console.type_secret(owner.client_id, "not the secret")
    expect(console.page.get_by_role("alert")).to_contain_text("secret")
    console.look("sign-in")
    console.type_secret(owner.client_id, owner.secret)
    expect(console.main).to_contain_text("Format version")
    console.page.reload()
    expect(console.heading).to_have_text("orders")
    assert owner.secret not in console.page.evaluate("JSON.stringify([localStorage, sessionStorage])")

    console.button("Sign out").click()
    expect(console.heading).to_have_text("Sign in to Carbon")
    assert "eyJ" not in console.page.evaluate("JSON.stringify(localStorage)")


def token_in(console):
    return console.page.evaluate("JSON.parse(localStorage['carbon.session']).token")


def write_in_a_tab(console, principal):
    console.sign_in(principal, f"t/{principal.tenant.name}/sql")
    console.editor.fill("SELECT 'my notes'")
    console.page.wait_for_function("() => JSON.stringify(localStorage).includes('my notes')")


def test_signing_out_ends_a_copy_of_the_token_and_leaves_no_tab(console, tenant, owner):
    write_in_a_tab(console, owner)
    copy = Bearer(tenant, token_in(console))
    ok(copy.api("GET"))
    console.button("Sign out").click()
    expect(console.heading).to_have_text("Sign in to Carbon")
    assert refusal(copy.api("GET")) == UNAUTHENTICATED
    ok(owner.api("GET"))
    assert "my notes" not in console.page.evaluate("JSON.stringify(localStorage)")

    console.type_secret(owner.client_id, owner.secret)
    console.link("SQL").click()
    expect(console.editor).to_be_visible()
    expect(console.editor).not_to_contain_text("my notes")

    copy = Bearer(tenant, token_in(console))
    console.page.route("**/oauth/revoke", lambda route: route.abort(), times=1)
    console.button("Sign out").click()
    expect(console.page.get_by_role("alert")).to_contain_text("a copy of its token would still work")
    console.button("Try again").click()
    expect(console.page.get_by_role("alert")).to_have_count(0)
    expect(console.heading).to_have_text("Sign in to Carbon")
    assert refusal(copy.api("GET")) == UNAUTHENTICATED


def test_tabs_wait_for_one_whose_session_has_expired_and_not_for_their_namesake(console, tenant, owner):
    ada = tenant.principal("ada", roles=["reader"])
    write_in_a_tab(console, ada)
    ada.secret = ok(owner.api("POST", "/principals/ada/rotate"))["client_secret"]
    console.sign_in(ada, f"t/{tenant.name}/sql")
    expect(console.editor).to_contain_text("my notes")

    ok(owner.api("DELETE", "/principals/ada"))
    console.sign_in(tenant.principal("ada", roles=["reader"]), f"t/{tenant.name}/sql")
    expect(console.editor).to_be_visible()
    assert "my notes" not in console.page.evaluate("JSON.stringify(localStorage)")


def test_a_session_is_renewed_until_its_principal_is_disabled(console, tenant, owner):
    ada = tenant.principal("ada", roles=["reader"])
    console.page.clock.install()
    console.sign_in(ada)
    expect(console.main).to_contain_text("No tables to show")
    with console.page.expect_response(re.compile("oauth/tokens")) as renewal:
        console.page.clock.fast_forward("50:00")
    assert renewal.value.ok

    ok(owner.api("PATCH", "/principals/ada", {"disabled": True}))
    console.page.reload()
    expect(console.main).to_contain_text("Your session has ended")


def test_an_operator_switches_tenant_and_a_principal_has_only_its_own(console, server, tenant):
    other = server.tenant()
    ok(other.owner.create_namespace("theirs"))
    console.sign_in(tenant.operator, f"t/{tenant.name}")
    expect(console.tree).to_have_text(["sales"])
    console.field("Tenant").select_option(other.name)
    expect(console.tree).to_have_text(["sales", "theirs"])

    console.button("Sign out").click()
    console.sign_in(tenant.owner, f"t/{other.name}")
    expect(console.heading).to_have_text("No such tenant")
    expect(console.field("Tenant").get_by_role("option")).to_have_text([tenant.name])
    expect(console.link("Platform")).to_have_count(0)
    console.look("lost")


def test_signing_in_through_keycloak_with_pkce(console_of, own_server, keycloak):
    server = own_server()
    tenant, console = server.tenant(), console_of(server)
    tenant.table()
    realm = Realm(keycloak, tenant.name)
    client = {
        "clientId": "console",
        "publicClient": True,
        "redirectUris": [f"{server.url}/ui/sign-in/callback/{realm.name}"],
        "attributes": {"pkce.code.challenge.method": "S256"},
        "protocolMappers": realm.mappers,
    }
    realm.manage("POST", f"/{realm.name}/clients", client)
    realm.add_to(server, "--console-client-id", "console")
    console.hosts.append(keycloak)

    console.open(f"sign-in/callback/{realm.name}?code=stolen&state=guessed")
    expect(console.page.get_by_role("alert")).to_have_text("This sign-in was not started in this tab.")

    console.open(f"t/{tenant.name}/namespace?ns=sales")
    expect(console.button(f"Sign in with {realm.name}")).to_be_visible()
    console.look("sign-in-provider")
    console.button(f"Sign in with {realm.name}").click()
    console.page.locator("#username").fill("bo")
    console.page.locator("#password").fill(PASSWORD)
    console.page.keyboard.press("Enter")
    expect(console.rows("Tables")).to_contain_text(["orders"])
    expect(console.page.get_by_role("banner")).to_contain_text(f"{realm.name}:bo")
