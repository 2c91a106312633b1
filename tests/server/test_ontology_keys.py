"""Which rows a key is checked in, and when. tests/sql has the checks themselves, on each engine."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.api import at_least, eventually, ok
from harness.ontology import add_ship, agent, aggregate, apply, complaint, find, keys, metric, port, where
from harness.policies import set_policy

SHIP_KEY = "The key of ship is not unique: several objects have the same id"


def test_a_restricted_reader_is_told_only_of_repeats_among_their_own_rows(tenant, owner):
    add_ship(port(tenant), 2, "Cod")
    set_policy(tenant, "name <> attribute('hidden')", table="sales.hulls")
    spared, affected = (agent(tenant, attributes={"hidden": name}) for name in ("Cod", "Ant"))
    for _ in range(3):
        assert ok(aggregate(spared, "call", metrics=metric("sum", "ship.tons")))["rows"] == [[107]]
        assert complaint(find(affected, "ship")) == complaint(find(owner, "ship")) == SHIP_KEY


@pytest.mark.only_on("sqlite")
def test_keys_that_are_null_or_that_a_mask_makes_alike_are_objects_of_their_own(tenant, owner):
    ships = port(tenant)
    for name in ("Cod", "Dab"):
        add_ship(ships, None, name)
    set_policy(tenant, None, {"id": "mask-to-fixed-value"}, table="sales.hulls")
    helper, metrics = agent(tenant), [metric("sum", "tons"), metric("sum", "owner.staff")]
    assert (keys(owner, "ship"), keys(helper, "ship")) == ([1, 2, None, None], [0] * 4)
    for caller in (owner, helper):
        assert ok(aggregate(caller, "ship", metrics=metrics))["rows"] == [[109, 40]]


@pytest.mark.only_on("sqlite")
def test_a_key_is_checked_once_for_each_commit_and_again_if_one_lands_during_a_query(own_server):
    server = own_server()
    tenant = server.tenant()
    ships, owner = port(tenant), tenant.owner

    def statements():
        return ok(owner.api("GET", "/sql/statements"))["statements"]

    def ask_during(commit):
        count, engines = len(statements()), server.workers()
        with ThreadPoolExecutor() as pool:
            for process in engines:
                os.kill(process, signal.SIGSTOP)
            try:
                answer = pool.submit(find, owner, "ship", select="id")
                eventually(lambda: len(statements()), until=at_least(count + 1))
                commit()
            finally:
                for process in engines:
                    os.kill(process, signal.SIGCONT)
            return answer.result()

    assert keys(owner, "ship") == keys(owner, "ship") == [1, 2]
    assert ["HAVING" in each["statement"] for each in statements()] == [False, True]
    assert ok(ask_during(lambda: add_ship(ships, 3, "Cod")))["rows"] == [[1], [2], [3]]
    assert complaint(ask_during(lambda: add_ship(ships, 3, "Dab"))) == SHIP_KEY


@pytest.mark.only_on("sqlite")
def test_in_a_very_large_table_only_the_selected_rows_are_compared(tenant, owner):
    rows = "SELECT least(i, 3) AS id, least(i, 4) AS turn FROM range(10000001) AS t(i)"
    owner.sql(f"CREATE TABLE sales.hulls AS {rows}")
    ok(apply(owner, {"types": {"ship": {"table": "sales.hulls", "key": "id", "properties": ["id", "turn"]}}}))
    assert keys(owner, {"type": "ship", "where": where("turn", "lt", 3)}) == [0, 1, 2]
    assert complaint(aggregate(owner, {"type": "ship", "where": where("turn", "gte", 3)})) == SHIP_KEY
    assert complaint(aggregate(owner, "ship")) == SHIP_KEY
