"""Refreshes beside writers, other refreshes and crashes."""

import json
import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
import requests
from harness.api import eventually, ok
from harness.background import age_leases
from harness.pipelines import Pipeline
from harness.sizes import sizes

LAG = "TARGET_LAG = '1 second'"


def diamond(shop, lag):
    """Each transfer adds a debit and a credit in one commit, so at any moment the sides' totals are equal."""
    shop.sql("CREATE TABLE debits (id INT, amount INT)", "CREATE TABLE credits (id INT, amount INT)")
    shop.create("paid", "SELECT id, amount FROM debits", lag)
    shop.create("received", "SELECT id % 3 AS bucket, sum(amount) AS amount FROM credits GROUP BY bucket")
    shop.create(
        "balance",
        "SELECT sum(amount) AS total, count(*) AS n"
        " FROM (SELECT amount FROM paid UNION ALL SELECT -amount FROM received)",
        lag,
    )


def transfer(number):
    inserts = "; ".join(f"INSERT INTO {table} VALUES ({number}, {number + 1})" for table in ("debits", "credits"))
    return f"BEGIN ATOMIC {inserts}; END"


def assert_each_snapshot_is_whole(shop):
    for snapshot in shop.snapshots("balance")[1:]:
        assert shop.sql(f"SELECT total FROM balance AT (VERSION => {snapshot['snapshot-id']})") == [["0"]]
    read = []
    for snapshot in shop.snapshots("paid")[1:]:
        [source] = json.loads(snapshot["summary"]["refresh-state"])["source-states"]
        read.append(source["snapshot-id"])
        paid = shop.rows(f"FROM paid AT (VERSION => {snapshot['snapshot-id']})")
        assert paid == shop.rows(f"FROM debits AT (VERSION => {read[-1]})")
    assert len(set(read)) == len(read) > 1


def test_a_diamond_never_mixes_two_moments_beside_a_writer_and_other_refreshes(server):
    shop = Pipeline(server.tenant(engine="duckdb"))
    diamond(shop, "")
    with ThreadPoolExecutor() as pool:
        writer = pool.submit(lambda: [shop.sql(transfer(number)) for number in range(40)])

        def keep_refreshing(name):
            while not writer.done():
                shop.sql(f"REFRESH MATERIALIZED VIEW {name}")

        list(pool.map(keep_refreshing, ["paid", "received", "balance", "balance"]))
    writer.result()
    shop.refresh("balance")
    assert shop.sql("FROM balance") == [["0", "43"]]
    assert_each_snapshot_is_whole(shop)


@pytest.mark.parametrize(
    ("rival", "words"),
    [
        ("ALTER TABLE t RENAME COLUMN id TO other", "altered during the refresh"),
        ("DROP MATERIALIZED VIEW v", ""),
        ("ALTER MATERIALIZED VIEW v SET RUN AS owner", "changed during the refresh"),
        ("OPTIMIZE v FULL", None),
        ("INSERT INTO t VALUES (3)", None),
    ],
)
def test_a_refresh_is_published_only_if_what_it_began_with_stands(race, rival, words):
    shop = Pipeline(race.tenant, space=race.space)
    shop.sql("CREATE TABLE t AS SELECT 1 AS id")
    shop.create("v", "FROM t")
    shop.sql("INSERT INTO t VALUES (2)")
    done = race.overtaken("REFRESH MATERIALIZED VIEW v", rival)
    if words is None:
        assert done.rows()[0][0] == "append"
        assert race.rows("FROM v") == [(1,), (2,)]
        assert shop.get("v")["state"] == ("stale" if "INSERT" in rival else "fresh")
    else:
        assert words in done.answer["status"]["error"]["message"]
        if not words:
            shop.sql("UNDROP TABLE v")
        assert race.rows("FROM v") == [(1,)]


@sizes("faults", 8, 60)
def test_kills_and_two_replicas_never_publish_twice_or_half(start_replicas, postgres, minio, faults):
    replicas, chance = start_replicas(postgres, count=3), random.Random(24)
    replicas[0].set_defaults()
    replicas[0].use(minio)
    tenant = replicas[0].tenant()
    shop, done = Pipeline(tenant), threading.Event()
    diamond(shop, LAG)
    shop.sql("CREATE TABLE ticks (n INT)", "CREATE SCHEDULE tick CRON '@yearly' AS INSERT INTO ticks VALUES (1)")

    def ask(replica):
        with suppress(requests.RequestException):
            tenant.owner.via(replica.url).submit("REFRESH MATERIALIZED VIEW sales.balance", wait_timeout="0s")

    def keep_writing():
        for number in range(10_000):
            shop.run(transfer(number))  # with its lease aged, it may be taken for lost
            if done.wait(0.05):
                return

    with ThreadPoolExecutor() as pool:
        writer = pool.submit(keep_writing)
        try:
            for fault in range(faults):
                victim = replicas[1 + fault % 2]
                tenant.owner.via(victim.url).api("POST", "/schedules/tick/run")
                ask(victim)
                time.sleep(chance.uniform(0, 0.6))
                victim.stop(signal.SIGKILL)
                victim.start()
                age_leases(victim)
                time.sleep(chance.uniform(0, 0.6))
        finally:
            done.set()
    writer.result()
    shop.reaches("balance", "fresh")
    # On a busy machine the faults can end every refresh but the last.
    shop.sql(transfer(10_000))
    shop.reaches("balance", "fresh")
    shop.assert_equals("paid", "debits")
    assert_each_snapshot_is_whole(shop)
    eventually(lambda: ok(tenant.owner.api("GET", "/schedules/tick"))["state"], until=lambda state: state != "running")
    runs = ok(tenant.owner.api("GET", "/schedules/tick/runs"))["runs"]
    assert shop.rows("ticks").total() == sum(run["outcome"] == "succeeded" for run in runs)
