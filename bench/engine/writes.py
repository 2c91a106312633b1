"""Writes of one row, and of ten million."""

import random

from bench.carbon import Tenant
from bench.engine.runners import Rows, checked, data_files, door, floor, median_ms, peer, read_parquet
from bench.projections import rows_sql
from bench.stage import Stage

TABLE_ROWS = 10_000_000


def one_row_writes(stage: Stage) -> None:
    """Each writes to tables of its own, which start out the same. At the end each reads the other's too."""
    tenant, size = Tenant(stage.deployment(), "bench", readers=1), stage.sized(TABLE_ROWS)
    runners = {"door": door(tenant), "peer": peer(tenant)}
    for name in runners:
        runners["door"](f"CREATE TABLE small_{name} (id BIGINT, plan BIGINT)")
        runners["door"](
            f"CREATE TABLE large_{name} WITH ('write.update.mode' = 'merge-on-read') AS {rows_sql(0, size)}"
        )
    warming = 2
    ids = random.Random(1).sample(range(size), warming + stage.sized(20) * stage.options.rounds)

    for work, table, statement, total in (
        ("INSERT", "small", "INSERT INTO {table} VALUES ({id}, -1)", len(ids)),
        ("UPDATE in 10,000,000", "large", "UPDATE {table} SET plan = -1 WHERE id = {id}", size),
    ):
        turns = [
            {
                name: checked(name, run, statement.format(table=f"{table}_{name}", id=each), [["1"]])
                for name, run in runners.items()
            }
            for each in ids
        ]
        wanted = [[str(total), str(len(ids)), str(sum(ids))]]
        for writer in runners:
            query = f"SELECT count(*), count_if(plan = -1), sum(id) FILTER (plan = -1) FROM {table}_{writer}"
            for reader, run in runners.items():
                checked(reader, run, query, wanted)
        ours, theirs = (median_ms(turn[name] for turn in turns[warming:]) for name in runners)
        stage.report.note(f"A one-row {work} takes {ours:.1f} ms through the door, and {theirs:.1f} ms in the peer.")
        stage.report.at_least(f"One-row {work}: times as fast as the peer", theirs / ours, 2)


def create_table_as(stage: Stage) -> None:
    """The floor compresses as a table does by default. The first turn only warms both."""
    tenant, size = Tenant(stage.deployment(), "bench", readers=1), stage.sized(TABLE_ROWS)
    through_door, on_floor, copy = door(tenant), floor(stage), stage.folder()
    query, count = rows_sql(0, size), [[str(size)]]
    creates, copies = [], []
    for turn in range(1 + stage.options.rounds):
        file = copy / f"{turn}.parquet"
        creates.append(through_door(f"CREATE TABLE t{turn} AS {query}")[0])
        copies.append(checked("floor", on_floor, f"COPY ({query}) TO '{file}' (COMPRESSION zstd)", count))

    digest = "SELECT count(*), md5(CAST(sum(hash(COLUMNS(*))) AS TEXT)) FROM "
    wanted: Rows = on_floor(digest + read_parquet([file]))[1]
    checked("door", through_door, f"{digest}t{turn}", wanted)
    ours, theirs = median_ms(creates[1:]), median_ms(copies[1:])
    stored = sum(each.stat().st_size for each in data_files(tenant, f"t{turn}"))
    stage.report.note(
        f"CREATE TABLE AS of {size:,} rows takes {ours:,.0f} ms for {stored / 2**20:.0f} MiB, "
        f"and COPY {theirs:,.0f} ms for {file.stat().st_size / 2**20:.0f} MiB."
    )
    stage.report.at_most("CREATE TABLE AS of 10,000,000 rows: times a COPY", ours / theirs, 1.2)
