"""The three that run a statement: the door, the peer and the floor."""

import json
import math
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from bench.carbon import Tenant
from bench.stage import Stage
from bench.statements import attached_duckdb, finished
from bench.wire import WrongAnswerError

type Rows = list[list[str]]
type Runner = Callable[[str], tuple[float, Rows]]  # gives the seconds too


def door(tenant: Tenant, headers: dict[str, str] | None = None) -> Runner:
    """As the writer, unless another's headers are given. Its time includes fetching and parsing every chunk."""

    def run(text: str) -> tuple[float, Rows]:
        started = time.perf_counter()
        chunk = finished(tenant, text, headers, namespace=[tenant.space])["result"]
        rows = chunk["data_array"]
        while link := chunk.get("next_chunk_internal_link"):
            chunk = tenant.call("GET", link, None, headers)
            rows += chunk["data_array"]
        return time.perf_counter() - started, [list(map(str, row)) for row in rows]

    return run


def peer(tenant: Tenant) -> Runner:
    """A new DuckDB with its own Iceberg extension, in this process."""
    connection = attached_duckdb(tenant)
    connection.execute("SET enable_progress_bar = false")

    def run(text: str) -> tuple[float, Rows]:
        started = time.perf_counter()
        rows = connection.execute(text).fetchall()
        return time.perf_counter() - started, [list(map(str, row)) for row in rows]

    return run


def floor(stage: Stage) -> Runner:
    command = [sys.executable, "-m", "bench.engine.floor"]
    env = {"HOME": str(stage.folder()), "PYTHONPATH": f"{os.environ['CARBON_FLOOR_PACKAGES']}:{Path.cwd()}"}
    process = stage.enter_context(
        subprocess.Popen(command, cwd=env["HOME"], env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    )

    def run(text: str) -> tuple[float, Rows]:
        print(json.dumps(text), file=process.stdin, flush=True)
        if not process.stdout or not (line := process.stdout.readline()):
            raise WrongAnswerError(f"the floor failed at {text}")
        seconds, rows = json.loads(line)
        return seconds, rows

    return run


def stored_at(tenant: Tenant, location: str) -> Path:
    """Where the built-in store keeps it."""
    return tenant.deployment.folder / str(tenant.addresses[0][1]) / "store" / location.removeprefix("s3://")


def data_files(tenant: Tenant, table: str) -> list[Path]:
    location = tenant.call("GET", f"{tenant.tables_path}/{table}")["metadata"]["location"]
    return sorted(stored_at(tenant, location).rglob("*.parquet"))


def read_parquet(files: list[Path]) -> str:
    return f"read_parquet({[str(file) for file in files]})"


def same_value(one: str, other: str) -> bool:
    """A sum of floats depends on its order, and engines spell a number differently."""
    try:
        return one == other or math.isclose(float(one), float(other), rel_tol=1e-12)
    except ValueError:
        return False


def checked(name: str, runner: Runner, text: str, wanted: Rows) -> float:
    """The seconds of a statement that must give these rows, in any order."""
    seconds, rows = runner(text)
    if len(rows) != len(wanted):
        raise WrongAnswerError(f"the {name} gave {len(rows)} rows, and not {len(wanted)}, for {text}")
    for row, right in zip(sorted(rows), sorted(wanted), strict=True):
        if len(row) != len(right) or not all(map(same_value, row, right)):
            raise WrongAnswerError(f"the {name} gave {row}, and not {right}, for {text}")
    return seconds


def median_ms(seconds: Iterable[float]) -> float:
    return statistics.median(seconds) * 1000


def warm_ms(runners: Mapping[str, Runner], text: str, wanted: Rows, count: int) -> dict[str, float]:
    """The median of each. They take turns, and the first turn only warms them."""
    turns = [{name: checked(name, run, text, wanted) for name, run in runners.items()} for _ in range(1 + count)]
    return {name: median_ms(turn[name] for turn in turns[1:]) for name in runners}
