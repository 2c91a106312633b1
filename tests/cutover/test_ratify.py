"""A commit whose answer is lost is settled by looking, and is never sent again."""

import re
import signal

import pytest
from harness.api import CONFLICT, UNKNOWN_OUTCOME, eventually, ok, refusal
from harness.cutover import await_kill, snapshots_in
from harness.payloads import append, set_properties, snapshot_id
from harness.upstream import COMMIT, error
from requests import ConnectionError as NoAnswer

TABLE = "sales.orders"


def commits_sent(gateway):
    return sum(bool(re.match(COMMIT, line)) and "probe" not in line for line in gateway.seen)


def committed(tenant):
    return tenant.ledger(type="table.committed")


@pytest.fixture(params=["snapshot", "properties"])
def commit(request, fronted):
    return append(fronted.owner.metadata(TABLE)) if request.param == "snapshot" else set_properties({"a": "b"})


@pytest.mark.also_on_minio
def test_a_commit_that_landed_is_ratified(gateway, fronted, cutover, commit):
    gateway.lose_answer()
    ok(fronted.owner.commit(TABLE, commit))
    (entry,) = committed(fronted)
    assert (entry["principal"], entry["detail"]["ratified"]) == (fronted.owner.client_id, True)
    assert commits_sent(gateway) == 1
    assert cutover("shadow") == {"bypasses": [], "moved": [], "unanswered": [], "problems": []}


@pytest.mark.also_on_minio
def test_a_commit_that_is_absent_stays_unknown_and_blocks_its_tables_cutover(
    upstream, gateway, fronted, cutover, commit
):
    upstream.table("sales.other")
    late = gateway.lose_request()
    assert refusal(fronted.owner.commit(TABLE, commit)) == UNKNOWN_OUTCOME
    assert [each["principal"] for each in cutover("shadow")["unanswered"]] == [fronted.owner.client_id]
    assert "may land yet" in cutover.problems("apply")[TABLE]
    assert (len(fronted.ledger(type="table.cut-over")), committed(fronted)) == (1, [])

    assert late[0].send()[0] == 200
    (entry,) = eventually(lambda: committed(fronted))  # with nobody asking
    assert (entry["principal"], entry["detail"]["ratified"]) == (fronted.owner.client_id, True)
    assert cutover("apply")["cut_over"] == 1
    assert (commits_sent(gateway), fronted.ledger(type="table.bypassed")) == (1, [])


def test_a_commit_lapses_once_it_can_no_longer_land(upstream, gateway, fronted, cutover):
    owner, late = fronted.owner, gateway.lose_request()
    lost = append(owner.metadata(TABLE))
    assert refusal(owner.commit(TABLE, lost)) == UNKNOWN_OUTCOME
    assert refusal(owner.commit(TABLE, lost)) == UNKNOWN_OUTCOME
    assert commits_sent(gateway) == 1

    ok(owner.commit(TABLE, following := append(owner.metadata(TABLE))))
    assert late[0].send()[0] != 200
    assert cutover("shadow")["unanswered"] == []
    assert len(fronted.ledger(type="table.commit-lapsed")) == len(committed(fronted)) == 1
    assert cutover("apply")["cut_over"] == 1
    assert snapshots_in(owner.metadata(TABLE)) == {snapshot_id(following)}


def test_a_commit_that_was_overtaken_meanwhile_is_a_plain_conflict(upstream, gateway, fronted):
    gateway.on(COMMIT, lambda _: ok(upstream.commit(TABLE, append(upstream.metadata(TABLE)))) and None, once=True)
    assert refusal(fronted.owner.commit(TABLE, append(fronted.owner.metadata(TABLE)))) == CONFLICT
    assert committed(fronted) == []


def test_a_refusal_from_a_proxy_that_repeated_the_commit_is_not_believed(gateway, fronted):
    gateway.on(COMMIT, lambda request: request.send() and request.send(), once=True)
    ok(fronted.owner.commit(TABLE, append(fronted.owner.metadata(TABLE))))
    gateway.on(COMMIT, lambda request: request.send() and error(504, "Timeout", "Too slow"), once=True)
    ok(fronted.owner.commit(TABLE, append(fronted.owner.metadata(TABLE))))
    fronted.assert_stamped(TABLE, fronted.owner)


def test_a_commit_is_ratified_after_a_crash(server, gateway, fronted, commit):
    gateway.on(COMMIT, lambda request: request.send() and server.stop(signal.SIGKILL), once=True)
    with pytest.raises(NoAnswer):
        fronted.owner.commit(TABLE, commit)
    await_kill(server)
    server.start()
    ok(fronted.owner.load(TABLE))
    assert [entry["principal"] for entry in committed(fronted)] == [fronted.owner.client_id]
    assert fronted.ledger(type="table.bypassed") == []


def test_a_create_is_ratified_too(gateway, fronted, cutover):
    gateway.lose_answer("POST .*/register$")
    ok(fronted.owner.create("sales.first"))
    late = gateway.lose_request("POST .*/register$")
    assert refusal(fronted.owner.create("sales.second")) == UNKNOWN_OUTCOME
    assert [each["name"] for each in cutover("shadow")["unanswered"]] == ["second"]

    assert late[0].send()[0] == 200
    assert fronted.owner.names_in("sales") == ["first", "orders", "second"]
    assert [entry["principal"] for entry in fronted.ledger(type="table.created")] == [fronted.owner.client_id] * 2


def test_a_person_can_give_a_commit_up(gateway, fronted, cutover, commit):
    gateway.lose_request()
    assert refusal(fronted.owner.commit(TABLE, commit)) == UNKNOWN_OUTCOME
    assert "--yes" in cutover.refused("abandon", TABLE)
    assert cutover("abandon", TABLE, "--yes") == {"abandoned": 1}
    assert cutover("apply")["cut_over"] == 1
    assert [entry["principal"] for entry in fronted.ledger(type="table.commit-abandoned")] == ["admin"]
