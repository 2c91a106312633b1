"""A dashboard's first load, beside its later ones."""

import statistics
import time

from bench import wire
from bench.carbon import Tenant
from bench.stage import Stage
from bench.statements import finished
from bench.wire import Json, WrongAnswerError

VIEWERS = 100
BROWSER_CONNECTIONS = 6
SALES = """
    SELECT i AS id, i % 50 AS shop, 'p' || hash(i) % 2000 AS product, hash(i, 1) % 500000 AS customer,
      CAST(hash(i, 2) % 100000 * 0.01 AS DECIMAL(9, 2)) AS amount, DATE '2024-01-01' + CAST(i % 730 AS INT) AS day
    FROM range({}) AS t(i)"""
TILES = [
    f"SELECT {key} AS key, {value} AS value FROM sales WHERE amount >= :least GROUP BY 1 ORDER BY 1 LIMIT 100"
    for key in ("'all'", "shop", "product", "date_trunc('month', day)")
    for value in ("sum(amount)", "count(*)", "count(DISTINCT customer)")
]


def load(tenant: Tenant, path: str, viewers: list[dict[str, str]], least: int) -> tuple[float, list[Json]]:
    """Each tile for each viewer. Gives the seconds, and the answers."""
    body = {"inputs": {"least": least}, "wait_timeout": "50s"}
    tiles = range(len(TILES))
    requests = [wire.request("POST", f"{path}/cells/t{n}/run", viewer, body) for n in tiles for viewer in viewers]
    started = time.perf_counter()
    answers = wire.spread(tenant.addresses, requests, max(len(viewers), BROWSER_CONNECTIONS))
    seconds = time.perf_counter() - started
    bodies = [answer.json() for answer in answers]
    if failed := [each["status"] for each in bodies if each["status"]["state"] != "SUCCEEDED"]:
        raise WrongAnswerError(str(failed[0]))
    return seconds, bodies


def dashboards(stage: Stage) -> None:
    stage.report.note("### Dashboards")
    tenant = Tenant(stage.deployment(), "bench", readers=VIEWERS)
    rows = stage.sized(10_000_000)
    finished(tenant, f"CREATE TABLE {tenant.space}.sales AS {SALES.format(rows)}")
    cells = [
        {"name": "least", "input": {"type": "number"}},
        *({"name": f"t{n}", "sql": t} for n, t in enumerate(TILES)),
    ]
    made = tenant.call(
        "POST", f"{tenant.api}/documents", {"name": "Sales", "namespace": [tenant.space], "cells": cells}
    )
    path = f"{tenant.api}/documents/{made['id']}"
    grant = {"role": "analyst", "privilege": "DOCUMENT_READ", "on": {"document": made["id"]}}
    tenant.deployment.post_all([(f"{tenant.api}/grants", grant)])

    # Another input makes each round's first load a run, on engines and files that the one before has warmed.
    firsts, agains = [], []
    for least in range(stage.options.rounds + 1):
        (first, ran), (again, kept) = (load(tenant, path, tenant.readers[:1], least) for _ in range(2))
        if sorted(str(each["result"]) for each in ran) != sorted(str(each["result"]) for each in kept):
            raise WrongAnswerError("A kept result differs")
        firsts.append(first)
        agains.append(again)
    first, again = statistics.median(firsts[1:]), statistics.median(agains[1:])
    stage.report.note(
        f"{len(TILES)} tiles over {rows:,} rows load in {first:.2f} s, and again in {again * 1000:.1f} ms."
    )
    stage.report.at_most("A dashboard's second load over its first", again / first, 0.1)

    seconds, _ = load(tenant, path, tenant.readers, 100)
    history = tenant.call("GET", f"{tenant.api}/sql/statements?all=true&limit=10000", None, tenant.deployment.operator)
    runs = sum(each["statement"] in TILES for each in history["statements"]) - len(TILES) * len(firsts)
    stage.report.note(f"{VIEWERS} viewers who open it at once have it in {seconds:.2f} s, and cause {runs} runs.")
    stage.report.at_most(f"Runs of each tile for {VIEWERS} viewers", runs / len(TILES), 1)
