"""What a release stored opens whole in this one. Each folder in tests/upgrade/releases is one release's recording."""

import json
from pathlib import Path

import pytest
import requests
from harness.api import FORBIDDEN, GONE, NO_TABLE, TOKENS, eventually, oauth_refusal, ok, refusal, token_request
from harness.facts import findings
from harness.origins import Origin
from harness.payloads import finish_staged, set_properties
from harness.policies import alphanum, batch, customer, regional, rows_of
from harness.provider import Provider
from harness.r2 import R2
from harness.receiver import Receiver
from harness.tenant import Bearer, ids_in, on_table, rows, table_path
from standardwebhooks import Webhook
from upgrade.changes import expected_today
from upgrade.recording import Opened, Recording, differences

RELEASES = sorted((Path(__file__).parents[1] / "upgrade/releases").iterdir())


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def recording(request):
    return Recording(request.param)


@pytest.fixture(params=["folder-on-sqlite", "backup-on-sqlite", "backup-on-postgresql"])
def way(request):
    return request.param


@pytest.fixture
def acme(request, recording, way, tmp_path, keep):
    if way == "folder-on-sqlite":
        server = recording.open_folder(tmp_path)
    else:
        server = recording.restore(tmp_path, request.getfixturevalue("postgres") if "postgresql" in way else None)
    return Opened(keep(server), recording.keys)


# A backup on SQLite has nothing that the other two lack, once it has given the same answers.
on_each_database = pytest.mark.parametrize("way", ["folder-on-sqlite", "backup-on-postgresql"])


def ledger(acme, **query):
    return ok(acme.owner.api("GET", "/ledger", params={"limit": 1000, **query}))["entries"]


def test_every_question_gets_the_answer_that_the_release_gave(recording, way, acme):
    questions = recording.answers(restored=way.startswith("backup"))
    found = []
    for question, today in zip(questions, acme.answer_all(questions), strict=True):
        asked = {key: value for key, value in question.items() if key not in ("status", "answer", "restored")}
        then = expected_today(recording.name, question)
        found += [f"{asked}: {path} was {old!r}, is {new!r}" for path, old, new in differences(then, today)]
    assert not found, "\n".join(found)


@on_each_database
def test_work_goes_on_from_where_the_release_left_it(acme):
    acme.resume()
    owner, guest, before = acme.owner, acme.caller("acme.guest"), ledger(acme)
    catalog = owner.catalog()
    catalog.load_table("sales.customers").append(batch(5))
    orders = catalog.load_table("sales.orders")
    orders.append(orders.scan("id = 4").to_arrow())
    assert refusal(guest.load("sales.v3")) == NO_TABLE
    ok(owner.api("POST", "/grants", {"principal": "guest", "privilege": "TABLE_READ_DATA", "on": on_table("sales.v3")}))
    ok(owner.commit("sales.staged", finish_staged(acme.keys["staged"])))
    [dropped] = ok(owner.api("GET", "/tables", params={"trash": True, "name": "dropped"}))["tables"]
    ok(owner.api("POST", f"/tables/{dropped['id']}/undrop", {}))
    assert rows_of(acme.caller("acme.europe")) == regional(1, 3, 5)
    assert findings(owner)["unique_id"][:2] == ("failed", 1)

    acme.server.crash_and_restart()
    assert [ids_in(guest.catalog().load_table(f"sales.{name}")) for name in ("v3", "dropped")] == [[1, 2, 4], [6]]
    assert ids_in(orders.refresh()) == [1, 2, 3, 4, 4]
    assert owner.metadata("sales.staged")["location"] == acme.keys["staged"]["location"]
    wide = owner.api("GET", f"/sql/statements/{acme.keys['results']['large']}/result/chunks/0")
    assert wide.text.split() == ["wide", "x" * 70000]
    after, last = ledger(acme), before[-1]
    assert after[: len(before)] == before
    assert [entry["seq"] for entry in after] == list(range(1, len(after) + 1))
    assert ledger(acme, after=last["seq"], after_operation=last["operation_id"])[0] == after[len(before)]
    assert refusal(owner.api("GET", f"/ledger?after={last['seq']}&after_operation={before[0]['operation_id']}")) == GONE
    assert ok(acme.operator.api("GET", "/census"))["findings"] == []
    # Upkeep sweeps all locations of a table, unless they may hold other tables' files.
    marked = acme.server.sql("SELECT name FROM tables WHERE registered = 1 AND stage = 'live'")
    assert sorted(name for (name,) in marked) == ["fronted", "registered", "taken"]


@on_each_database
def test_a_table_that_the_release_restricted_stays_closed_when_it_is_made_again(acme):
    acme.resume()
    owner, europe, catalog = acme.owner, acme.caller("acme.europe"), acme.owner.catalog()
    listed = ok(owner.api("GET", "/policies"))["policies"]
    assert {each["on"]["table"] for each in listed if each["in_trash"]} == {"leads", "remade"}
    remade = rows_of(europe, "sales.remade")
    ok(owner.create_namespace("gone"))
    for name in ("sales.customers", "sales.remade"):
        ok(owner.drop(name))
    for name in ("sales.customers", "sales.remade", "sales.leads", "sales.dropped"):
        catalog.create_table(name, batch().schema).append(batch(1, 2))
    catalog.create_table("gone.leads", rows().schema)  # without the columns that its policies name

    number, region, email, born = customer(1)
    assert rows_of(europe, "sales.customers") == regional(1)
    assert rows_of(europe, "sales.leads") == [(number, region, alphanum(email), born)]
    assert refusal(europe.load("gone.leads")) == FORBIDDEN
    # Only the last table that had a name passes its policies on.
    assert rows_of(europe, "sales.remade") == remade
    assert rows_of(europe, "sales.dropped") == rows_of(owner, "sales.leads") == [customer(1), customer(2)]


@on_each_database
def test_each_secret_that_the_release_stored_opens_what_it_did(acme, keep, origin_server):
    acme.resume()
    server, keys, operator, owner = acme.server, acme.keys, acme.operator, acme.owner
    for client_id, secret in keys["secrets"].items():
        assert ok(token_request(server.url, client_id, secret))["access_token"]
    for client_id, secret in keys["ended_secrets"].items():
        assert oauth_refusal(token_request(server.url, client_id, secret)) == (401, "invalid_client")
    for token in keys.get("refresh_tokens", []):
        assert ok(requests.post(server.url + TOKENS, {"grant_type": "refresh_token", "refresh_token": token}))

    r2 = keep(R2())
    r2.parents["parent"] = keys["r2_secret"]
    ok(operator.request("PATCH", "/api/v1/storage/r2", {"endpoint": f"http://{r2.host}"}))
    taken = f"/api/iceberg/v1/{keys['mover_prefix']}{table_path('sales.taken')}"
    file = ok(acme.caller("mover.owner").request("POST", taken, set_properties({"a": "b"})))["metadata-location"]
    assert file.removeprefix(f"s3://{r2.bucket}/") in r2.objects

    provider = keep(Provider())
    issuer = ok(operator.request("PATCH", "/api/v1/issuers/corp", {"jwks_uri": f"{provider.url}/keys"}))
    ada, staff = (
        Bearer(acme, provider.token(name, iss=issuer["url"], groups=groups))
        for name, groups in (("ada", []), ("bo", ["staff"]))
    )
    assert ok(ada.api("GET", "/ledger?limit=1"))["entries"]
    assert ok(staff.load("sales.v2"))["config"]["s3.session-token"]
    assert (refusal(ada.load("sales.v2")), refusal(staff.api("GET", "/ledger"))) == (NO_TABLE, FORBIDDEN)

    receiver, undelivered = keep(Receiver()), ledger(acme, after=ok(owner.api("GET", "/webhooks/hook"))["after"])
    origin = Origin(origin_server("postgres"), acme)  # this allows loopback
    ok(owner.api("PATCH", "/webhooks/hook", {"url": receiver.url, "paused": False}))
    eventually(receiver.entries, until=lambda taken: len(taken) > len(undelivered))
    assert receiver.entries()[: len(undelivered)] == undelivered != []
    assert all(Webhook(keys["webhook_secret"]).verify(body, headers) for headers, body in receiver.taken)

    # No route changes a connection's address.
    origin.sql(f"ALTER USER {origin.name} PASSWORD $${keys['connection_password']}$$; CREATE TABLE notes AS SELECT 7")
    server.stop()
    [(settings,)] = server.sql("SELECT settings FROM foreign_objects WHERE name = 'crm'")
    address = {key: origin.fields()[key] for key in ("host", "port", "database", "user")}
    server.sql("UPDATE foreign_objects SET settings = ? WHERE name = 'crm'", json.dumps(json.loads(settings) | address))
    server.start()
    assert owner.sql("SELECT * FROM crm.public.notes") == [["7"]]
    acme.caller("acme.steward").run("SELECT * FROM crm.public.notes").fails("NOT_FOUND")
