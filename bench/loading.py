"""A large CSV file into a table, beside DuckDB's own conversion of it to Parquet."""

import json
import os
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from harness.server import BINARY

from bench.carbon import Tenant
from bench.engine.runners import checked, door, floor, median_ms, read_parquet
from bench.processes import private_mib
from bench.projections import rows_sql
from bench.stage import Stage
from bench.statements import catalog_of
from bench.wire import WrongAnswerError

ROWS_IN_A_GIB = 10_100_000


@dataclass
class Load:
    whole: float  # seconds of the command, with its upload
    statement: float
    peak_mib: float = 0


def carbon_load(tenant: Tenant, file: Path, table: str) -> Load:
    host, port = tenant.addresses[0]
    env = {"CARBON_URL": f"http://{host}:{port}", "CARBON_TOKEN": catalog_of(tenant)[1], "CARBON_TENANT": "bench"}
    command = [BINARY, "load", file, "--table", f"{tenant.space}.{table}", "--json"]
    started = time.perf_counter()
    ended = subprocess.run(command, env={**env, "HOME": str(file.parent)}, capture_output=True, text=True, check=False)
    whole = time.perf_counter() - started
    if ended.returncode != 0:
        raise WrongAnswerError(ended.stderr)
    statement = tenant.call("GET", f"{tenant.api}/sql/statements/{json.loads(ended.stdout)['statement_id']}")
    began, finished = (datetime.fromisoformat(statement[key]) for key in ("created_at", "ended_at"))
    return Load(whole, (finished - began).total_seconds())


def peak_mib(process_id: int, over: threading.Event) -> float:
    peak = private_mib(process_id)
    while not over.wait(0.05):
        peak = max(peak, private_mib(process_id))
    return peak


def watched_load(tenant: Tenant, file: Path, table: str) -> Load:
    over = threading.Event()
    os.sync()
    with ThreadPoolExecutor(1) as pool:
        peak = pool.submit(peak_mib, tenant.process_ids[0], over)
        try:
            load = carbon_load(tenant, file, table)
        finally:
            over.set()
    return replace(load, peak_mib=peak.result())


def large_file(stage: Stage) -> None:
    """The floor compresses as a table does by default."""
    tenant, size = Tenant(stage.deployment(), "bench", readers=1), stage.sized(ROWS_IN_A_GIB)
    on_floor, folder = floor(stage), stage.folder()
    small, large, converted = folder / "small.csv", folder / "large.csv", folder / "converted.parquet"
    for file, rows in ((small, size // 4), (large, size)):
        on_floor(f"COPY ({rows_sql(0, rows)}) TO '{file}'")
    small_peak = max(watched_load(tenant, small, f"small{turn}").peak_mib for turn in range(stage.options.rounds))
    loads, conversions = [], []
    for turn in range(stage.options.rounds):
        loads.append(watched_load(tenant, large, f"t{turn}"))
        os.sync()
        conversion = f"COPY (FROM read_csv('{large}')) TO '{converted}' (COMPRESSION zstd)"
        conversions.append(checked("floor", on_floor, conversion, [[str(size)]]))

    digest = "SELECT count(*), md5(CAST(sum(hash(COLUMNS(*))) AS TEXT)) FROM "
    checked("door", door(tenant), f"{digest}t{turn}", on_floor(digest + read_parquet([converted]))[1])
    ours, whole = median_ms(load.statement for load in loads), median_ms(load.whole for load in loads)
    theirs, large_peak = median_ms(conversions), max(load.peak_mib for load in loads)
    stage.report.note(
        f"Loading {large.stat().st_size / 2**20:,.0f} MiB of CSV takes {ours:,.0f} ms, or {whole:,.0f} ms with its "
        f"upload, and converting it {theirs:,.0f} ms. The server has at most {large_peak:.0f} MiB meanwhile, and "
        f"{small_peak:.0f} MiB for a quarter of it."
    )
    stage.report.at_most("Loading 1 GiB of staged CSV: times DuckDB's conversion", ours / theirs, 1.3)
    stage.report.at_most("The same with its upload", whole / theirs, 1.3)
    stage.report.at_most("The server's memory meanwhile: times that for a quarter of it", large_peak / small_peak, 1.5)
