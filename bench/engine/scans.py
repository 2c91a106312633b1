"""Scans whose cost is in the number of files."""

import io
import time

import pyarrow as pa  # type: ignore[import-untyped]
import pyarrow.parquet as pq  # type: ignore[import-untyped]

from bench.carbon import Tenant
from bench.engine.runners import Runner, checked, door, median_ms, peer, stored_at, warm_ms
from bench.plans import FILTERS, Planners
from bench.processes import live_cpu_seconds
from bench.report import number, table
from bench.stage import Stage
from bench.wire import WrongAnswerError

# As ClientPlanner.java has them in its manifests.
FILE_BYTES, FILE_ROWS, MANIFEST_FILES = 60_000, 1000, 100


def stream_into(writer: Runner, name: str, commits: int) -> None:
    writer(f"CREATE TABLE {name} (id BIGINT, note VARCHAR)")
    for row in range(commits):
        writer(f"INSERT INTO {name} VALUES ({row}, 'row {row}')")


def stored_mib(tenant: Tenant, name: str) -> float:
    folder = stored_at(tenant, tenant.call("GET", f"{tenant.tables_path}/{name}")["metadata"]["location"])
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 2**20


def first_scan(tenant: Tenant, reader: str, name: str, commits: int) -> tuple[float, float]:
    """Its seconds, and the CPU seconds of the server and its engine. Nothing is cached, but all have been started."""
    tenant.deployment.stop()
    tenant.deployment.start()
    run, process_ids = {"door": door, "peer": peer}[reader](tenant), tenant.deployment.process_ids
    query = "SELECT count(DISTINCT note), sum(id) FROM "
    checked(reader, run, query + "other", [["1", "0"]])
    cpu = live_cpu_seconds(process_ids)
    seconds = checked(reader, run, query + name, [[str(commits), str(sum(range(commits)))]])
    return seconds, live_cpu_seconds(process_ids) - cpu


def first_scans(stage: Stage) -> None:
    """The door merges manifests as it commits and the peer does not, so both read a table of each's writing."""
    tenant, report = Tenant(stage.deployment(), "bench", readers=1), stage.report
    few, many = stage.sized(100), stage.sized(100) * 10
    stream_into(door(tenant), "other", 1)
    rows = [["Written by", "commits", "stored MiB", "door ms", "door CPU ms", "peer ms"]]
    for writer, connect in (("door", door), ("peer", peer)):
        wall, cpu = {}, {}
        for commits in (few, many):
            name = f"{writer}_{commits}"
            stream_into(connect(tenant), name, commits)
            turns = [
                {reader: first_scan(tenant, reader, name, commits) for reader in ("door", "peer")}
                for _ in range(stage.options.rounds)
            ]
            wall = {reader: median_ms(turn[reader][0] for turn in turns) for reader in ("door", "peer")}
            cpu[commits] = median_ms(turn["door"][1] for turn in turns)
            mib = stored_mib(tenant, name)
            rows.append([writer, f"{commits:,}", *map(number, [mib, wall["door"], cpu[commits], wall["peer"]])])
        work = f"First scan of 1,000 commits by the {writer}"
        report.at_least(f"{work}: times as fast as the peer", wall["peer"] / wall["door"], 10)
        report.at_most(f"{work}: CPU, times that of 100", cpu[many] / cpu[few], 12)
    report.note("### First scans of one-row commits")
    table(rows)


def unattended(stage: Stage) -> None:
    """Tables of one-row commits that nobody looks after, once their own compactions have ended."""
    deployment, report = stage.deployment(), stage.report
    if stage.options.smoke:
        deployment.env["CARBON_COMPACTION_QUIET_SECONDS"] = "0"
    else:
        del deployment.env["CARBON_COMPACTION_QUIET_SECONDS"]
    deployment.stop()
    deployment.start()
    tenant = Tenant(deployment, "bench", readers=1)
    run, few, many = door(tenant), stage.sized(1000), stage.sized(1000) * 10
    for commits in (few, many):
        stream_into(run, f"t{commits}", commits)
    jobs = "/api/v1/tenants/bench/jobs?kind=compaction"
    while not all(job["ended_at"] for job in tenant.call("GET", jobs)["jobs"]):
        time.sleep(0.5)
    run(f"CREATE TABLE compacted AS FROM t{many}")
    query = "SELECT count(DISTINCT note), sum(id) FROM "
    runners: dict[str, Runner] = {
        f"t{many}": lambda text: run(f"{text}t{many}"),
        "compacted": lambda text: run(f"{text}compacted"),
    }
    ms = warm_ms(runners, query, [[str(many), str(sum(range(many)))]], 10 * stage.options.rounds)
    small, large = (stored_mib(tenant, f"t{commits}") for commits in (few, many))
    report.note(
        f"{few:,} one-row commits take {small:.0f} MiB, and {many:,} take {large:.0f} MiB. A scan of those takes "
        f"{ms[f't{many}']:.1f} ms, and one of a single file with their rows {ms['compacted']:.1f} ms."
    )
    report.at_most("10,000 unattended commits: storage, times that of 1,000", large / small, 15)
    report.at_most("10,000 unattended commits: scan, times that of one file", ms[f"t{many}"] / ms["compacted"], 3)


def promised_file(file_number: int) -> bytes:
    """The two columns that the query reads, as the manifest describes them, padded to the size that it gives."""
    fields = [pa.field(f"column_{n}", pa.int64(), metadata={"PARQUET:field_id": str(n + 1)}) for n in (0, 5)]
    ids = range(file_number * FILE_ROWS, (file_number + 1) * FILE_ROWS)
    rows = pa.table([ids, [file_number // MANIFEST_FILES] * FILE_ROWS], schema=pa.schema(fields))

    def padded(size: int) -> bytes:
        file = io.BytesIO()
        with pq.ParquetWriter(file, rows.schema, store_schema=False) as writer:
            writer.write_table(rows)
            writer.add_key_value_metadata({"padding": "x" * size})
        return file.getvalue()

    guess = FILE_BYTES // 2
    return padded(guess + FILE_BYTES - len(padded(guess)))


def selective_query(stage: Stage) -> None:
    """Only the file that the query selects exists, so an engine that opens another fails."""
    manifests, where = stage.sized(1000), FILTERS["column bounds"]
    planners = Planners(stage, [manifests], java_pool=False)
    tenant, file_number = planners.tenant, where["value"] // FILE_ROWS
    [location] = planners.ask_java("plan", manifests, where)[1]
    path = stored_at(tenant, location)
    path.parent.mkdir(parents=True)
    if path.write_bytes(promised_file(file_number)) != FILE_BYTES:
        raise WrongAnswerError("the data file is not of the size in its manifest")

    text = f"SELECT column_0, column_5 FROM t{manifests} WHERE column_0 = {where['value']}"
    wanted = [[str(where["value"]), str(file_number // MANIFEST_FILES)]]
    ms = warm_ms({"door": door(tenant), "peer": peer(tenant)}, text, wanted, 3 * stage.options.rounds)
    stage.report.note(
        f"One row of {manifests * MANIFEST_FILES:,} files takes {ms['door']:.1f} ms through the door, "
        f"and {ms['peer']:.1f} ms in the peer."
    )
    stage.report.at_least("Selective query on 100,000 files: times as fast as the peer", ms["peer"] / ms["door"], 10)
