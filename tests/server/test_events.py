"""The ledger as CloudEvents: the feed and webhooks."""

import json
import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
import requests
from cloudevents.core.bindings.http import HTTPMessage, from_http_event
from cloudevents.core.formats.json import JSONFormat
from harness.api import BAD_REQUEST, EXISTS, FORBIDDEN, GONE, NOT_FOUND, at_least, eventually, message, ok, refusal
from harness.background import await_jobs
from harness.payloads import append, set_properties
from harness.provider import Provider
from harness.receiver import Receiver
from harness.tenant import Bearer
from standardwebhooks import Webhook, WebhookVerificationError


@pytest.fixture
def receiver(keep):
    return keep(Receiver())


def feed(principal, **query):
    return principal.api("GET", "/events", params=query)


def hook(principal, method="GET", **fields):
    return principal.api(method, "/webhooks/hook", fields or None)


def caught_up(principal):
    return eventually(lambda: ok(hook(principal)), 90, until=lambda now: now["behind"] == 0)


def test_the_feed_is_the_ledger_as_cloud_events_with_stable_ids(tenant, owner):
    ok(owner.commit("sales.orders", append(tenant.table()["metadata"])))
    ok(owner.rename("sales.orders", ("sales", 'é "x" \\')))
    answer = feed(owner)
    events, ledger = ok(answer), tenant.ledger()
    assert answer.headers["Content-Type"] == "application/cloudevents-batch+json"
    assert [event["data"] for event in events] == ledger
    assert len({event["id"] for event in events}) == len(ledger)
    assert ok(feed(owner, after=2, limit=3)) == events[2:5]
    for event, entry in zip(events, ledger, strict=True):
        parsed = JSONFormat().read(None, json.dumps(event).encode())
        assert (parsed.get_type(), parsed.get_subject()) == ("carbon." + entry["type"], entry["object_id"])
        assert int(parsed.get_extension("sequence")) == entry["seq"]

    assert refusal(feed(owner, after=len(ledger) + 1)) == GONE
    assert refusal(feed(owner, after=1, after_operation=ledger[-1]["operation_id"])) == GONE
    assert refusal(feed(owner, wait_timeout="1h")) == BAD_REQUEST


def test_events_and_webhooks_are_for_auditors_only(tenant, receiver):
    reader, auditor = tenant.principal(roles=["reader"]), tenant.principal(roles=["auditor"])
    receiver.add_to(tenant, auditor)
    assert ok(feed(auditor))
    assert refusal(feed(reader)) == refusal(feed(reader, wait_timeout="5s")) == FORBIDDEN
    assert refusal(reader.api("POST", "/webhooks", {"name": "own", "url": receiver.url})) == FORBIDDEN
    assert refusal(reader.api("GET", "/webhooks")) == refusal(hook(reader)) == FORBIDDEN
    assert refusal(hook(reader, "PATCH", after=0)) == refusal(hook(reader, "DELETE")) == FORBIDDEN
    assert refusal(hook(tenant.server.tenant().owner)) == NOT_FOUND


@pytest.mark.concurrent
def test_a_long_poll_ends_with_the_next_event_of_any_replica_or_with_none(postgres, start_replicas):
    a, b = start_replicas(postgres)
    a.set_defaults()
    tenant = a.tenant()
    elsewhere, last = tenant.owner.via(b.url), len(tenant.ledger())
    assert ok(feed(elsewhere, after=last, wait_timeout="1s")) == []

    def polls_begun():
        return tenant.count(action="events.read")

    with ThreadPoolExecutor(40) as pool:
        polls = [pool.submit(feed, elsewhere, after=last, wait_timeout="50s") for _ in range(40)]
        eventually(polls_begun, equals=41)
        ok(elsewhere.api("GET"))  # they hold no worker
        assert not any(poll.done() for poll in polls)
        ok(tenant.owner.create_namespace("hr"))
        assert {ok(poll.result(30))[0]["type"] for poll in polls} == {"carbon.namespace.created"}
        waiting = pool.submit(feed, elsewhere, after=last + 1, wait_timeout="50s")
        eventually(polls_begun, equals=42)
        b.stop()
        assert ok(waiting.result(30)) == []


def test_a_webhook_is_signed_and_can_be_paused_replayed_and_rotated(tenant, owner, receiver):
    before = len(tenant.ledger()) + 1
    secret = receiver.add_to(tenant)["secret"]
    tenant.table()
    assert "secret" not in caught_up(owner)
    assert receiver.events() == ok(feed(owner, after=before))
    for headers, body in receiver.taken:
        assert from_http_event(HTTPMessage(headers, body)).get_id() == Webhook(secret).verify(body, headers)["id"]
    assert secret[6:] not in str(tenant.ledger()) + str(tenant.server.sql("SELECT * FROM webhooks"))

    ok(hook(owner, "PATCH", paused=True))
    receiver.taken.clear()
    tenant.table("sales.invoices")
    await_jobs(tenant.server, "webhook")
    rotated = ok(hook(owner, "PATCH", rotate_secret=True, batch_size=4))
    assert (rotated["behind"], receiver.taken) == (3, [])
    ok(hook(owner, "PATCH", paused=False, after=0))
    caught_up(owner)
    assert receiver.entries() == tenant.ledger()
    headers, body = receiver.taken[0]
    assert (headers["Content-Type"], len(Webhook(rotated["secret"]).verify(body, headers))) == (
        "application/cloudevents-batch+json",
        4,
    )
    with pytest.raises(WebhookVerificationError):
        Webhook(secret).verify(body, headers)
    ok(hook(owner, "DELETE"))
    assert ok(owner.api("GET", "/webhooks"))["webhooks"] == []


def test_a_webhook_can_take_some_types_only(tenant, owner, receiver):
    receiver.add_to(tenant, types=["Table.*", "carbon.principal."], after=0)
    tenant.table()
    ok(owner.create_namespace("hr"))
    caught_up(owner)
    assert [entry["type"] for entry in receiver.entries()] == ["principal.created", "table.created"]


@pytest.mark.only_on("sqlite")
def test_only_allowed_hosts_are_called(own_server, receiver, keep):
    other = keep(Receiver())
    tenant = own_server("--allow-host", other.host).tenant()
    owner = tenant.owner

    def create(url, name="hook"):
        return owner.api("POST", "/webhooks", {"name": name, "url": url})

    assert refusal(owner.api("PATCH", "", {"allowed_hosts": [receiver.host]})) == FORBIDDEN
    assert refusal(tenant.operator.api("PATCH", "", {"allowed_hosts": [receiver.url]})) == BAD_REQUEST
    for url in (receiver.url, f"{receiver.url}#@{other.host}", f"http://{receiver.host}?{other.host}"):
        assert (refusal(create(url)), f"update {tenant.name} --add-host {receiver.host}" in message(create(url))) == (
            FORBIDDEN,
            True,
        )
    for url in (f"http://{other.host}@{receiver.host}/", f"ftp://{other.host}", other.host, other.url + "\r\nX: y"):
        assert refusal(create(url)) == BAD_REQUEST
    ok(create(other.url, "other"))
    assert refusal(create(other.url, "other")) == EXISTS
    eventually(other.entries)

    receiver.add_to(tenant)
    caught_up(owner)
    tries = receiver.tries
    ok(tenant.operator.api("PATCH", "", {"allowed_hosts": []}))
    assert "may not call" in eventually(lambda: ok(hook(owner))["error"])
    assert receiver.tries == tries


@pytest.mark.only_on("sqlite")
def test_a_failure_or_a_redirect_is_shown_and_tried_again(tenant, owner, receiver):
    receiver.decide = lambda: (False, 307)
    receiver.add_to(tenant)
    failing = eventually(lambda: ok(hook(owner)), until=lambda now: now["failures"] >= 3)
    assert (failing["error"], failing["behind"], failing["last_delivery_at"]) == ("The receiver answered 307", 1, None)
    assert receiver.tries <= ok(hook(owner))["failures"] + 1
    receiver.decide = lambda: (True, 200)
    assert (caught_up(owner)["error"], len(receiver.entries())) == (None, 1)


def test_a_webhook_has_its_owners_rights_as_they_are_now(tenant, owner, receiver):
    auditor = tenant.principal("ada")
    grant = tenant.grant(auditor, "AUDIT_READ")
    receiver.add_to(tenant, auditor)
    ok(owner.api("POST", "/principals/ada/rotate"))
    caught_up(owner)
    tenant.revoke(grant)
    tenant.table("sales.secret")
    assert "AUDIT_READ" in eventually(lambda: ok(hook(owner))["error"])
    assert "secret" not in str(receiver.entries())
    assert ok(hook(owner, "PATCH", paused=False))["owner"] == owner.client_id
    caught_up(owner)
    assert "secret" in str(receiver.entries())


@pytest.mark.concurrent
def test_a_receiver_that_never_answers_holds_up_no_commit_no_other_webhook_and_no_stop(own_server, receiver, keep):
    server, released, healthy = own_server("--webhook-timeout-seconds", "300"), threading.Event(), keep(Receiver())
    tenant = server.tenant()
    tenant.table()
    receiver.decide = lambda: (False, released.wait(120) and None)
    receiver.add_to(tenant, name="dead")
    eventually(lambda: receiver.tries)
    healthy.add_to(tenant)
    for number in range(50):
        ok(tenant.owner.commit("sales.orders", set_properties({"n": str(number)})))
    caught_up(tenant.owner)
    assert (len(healthy.entries()), receiver.tries) == (51, 1)
    server.stop()
    released.set()


@pytest.mark.only_on("sqlite")
def test_a_paused_catalog_delivers_nothing(own_server, receiver):
    server = own_server()
    server.configure(paused=True)
    tenant = server.tenant()
    receiver.add_to(tenant)
    for _ in range(2):  # a poll only hands a delivery to another thread
        await_jobs(server, "webhook")
    assert (ok(hook(tenant.owner))["behind"], receiver.tries) == (1, 0)
    server.configure(paused=False)
    eventually(receiver.entries)


@pytest.mark.concurrent
@pytest.mark.timeout(300)
def test_through_kills_and_a_failing_receiver_a_consumer_has_exactly_the_ledger(postgres, start_replicas, receiver):
    servers = start_replicas(postgres, "--webhook-timeout-seconds", "1", "--webhook-backoff-seconds", "1")
    servers[0].set_defaults()
    tenant, chance, stopping = servers[0].tenant(), random.Random(8), threading.Event()
    callers = [tenant.owner.via(server.url) for server in servers]
    fates = [(True, 200)] * 24 + [(False, 500), (True, 503), (True, None), (False, None)]
    receiver.decide = lambda: time.sleep(0.01) or chance.choice(fates)
    receiver.add_to(tenant, after=0)
    polled = []

    def write(caller):
        while not stopping.wait(0.15):
            with suppress(requests.RequestException):
                caller.create_namespace(f"n{chance.getrandbits(60)}")

    def poll():
        with suppress(requests.RequestException):
            polled.extend(ok(feed(chance.choice(callers), after=len(polled), limit=7, wait_timeout="1s")))

    with ThreadPoolExecutor() as pool:
        work = [
            *(pool.submit(write, caller) for caller in callers),
            pool.submit(lambda: any(poll() for _ in iter(stopping.is_set, True))),
        ]
        try:
            for number in range(6):
                # While a replica is at work, and has delivered what it has not stored.
                eventually(
                    lambda: servers[0].sql(
                        "SELECT 1 FROM webhooks, jobs WHERE kind = 'webhook' AND state = 'running' AND after_seq < %s",
                        len(receiver.entries()),
                    )
                )
                for server in servers if number % 3 == 2 else [servers[number % 2]]:
                    server.stop(signal.SIGKILL)
                servers[0].sql("UPDATE jobs SET lease_ms = 0 WHERE state = 'running'")  # rather than wait
                for server in servers:
                    if server.stopped:
                        server.start()
            eventually(lambda: len(receiver.entries()), 120, until=at_least(21))
            eventually(lambda: len(receiver.events()) - len(receiver.entries()), 120, until=at_least(1))
        finally:
            stopping.set()
    assert not any(each.result() for each in work)

    caught_up(tenant.owner)
    ledger = tenant.ledger()
    eventually(lambda: poll() or len(polled), equals=len(ledger))
    assert receiver.entries() == [event["data"] for event in polled] == ledger
    assert len(receiver.events()) > len(ledger) > 20
    assert {from_http_event(HTTPMessage(*taken)).get_id() for taken in receiver.taken} == {
        event["id"] for event in polled
    }


@pytest.mark.only_on("sqlite")
def test_the_commands(tenant, server, receiver):
    carbon = tenant.carbon
    carbon("tenant", "update", "--add-host", receiver.host)
    assert "whsec_" in carbon("webhook", "create", "hook", receiver.url, "--type", "tenant.")
    carbon("webhook", "replay", "hook", "--after", "0")
    caught_up(tenant.owner)
    assert [entry["type"] for entry in receiver.entries()] == ["tenant.created", "tenant.updated"]
    carbon("webhook", "pause", "hook")
    assert carbon("webhook", "list").splitlines()[1].split()[:3] == ["hook", receiver.url, "true"]
    carbon("webhook", "delete", "hook")
    assert [json.loads(line) for line in carbon("events", "--json").splitlines()] == ok(feed(tenant.owner))
    assert carbon("events", "--after", len(tenant.ledger()) - 1).split()[2::2] == ["carbon.webhook.deleted", "hook"]


def test_another_auditor_sees_only_the_host_of_a_webhook_and_cannot_change_it(tenant, owner, receiver):
    url = receiver.add_to(tenant)["url"]
    auditor = tenant.principal(roles=["auditor"])
    assert ok(hook(auditor))["url"] == url.split("/")[2]
    assert refusal(hook(auditor, "PATCH", paused=True)) == refusal(hook(auditor, "DELETE")) == FORBIDDEN
    assert ok(hook(owner, "PATCH", paused=True))["url"] == url


def test_a_webhook_does_not_bring_back_its_deleted_owner(server, tenant, owner, receiver, keep):
    provider = keep(Provider())
    provider.add_to(server, tenant_claim="tenant", default_role="admin")
    ada = Bearer(tenant, provider.token(tenant=tenant.name))
    receiver.add_to(tenant)
    ok(hook(ada, "PATCH", batch_size=2))
    ok(owner.api("DELETE", f"/principals/{provider.name}:ada"))
    eventually(lambda: ok(hook(owner))["error"])
    assert len(tenant.ledger(type="principal.placed")) == 1
