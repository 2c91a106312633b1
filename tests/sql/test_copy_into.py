"""COPY INTO from a prefix, on both engines."""

import gzip
import random
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pyarrow as pa
import pytest
from harness.api import FORBIDDEN, eventually, message, ok, refusal
from harness.facts import edges
from harness.loads import Landing, contents, counts, load, parquet


@pytest.fixture
def landing(tenant, minio):
    return Landing(tenant, minio)


def ids(owner):
    return [int(row[0]) for row in owner.sql("SELECT id FROM sales.t ORDER BY id")]


def files_of(statement):
    return [counts(statement)[key] for key in ("rows_loaded", "files_loaded", "files_skipped")]


@pytest.mark.also_on_spark
def test_each_file_is_loaded_once_by_the_tenants_engine(tenant, owner, landing, engine):
    landing.put("a.csv", "id\n1\n2\n")
    landing.put("old/b.csv.gz", gzip.compress(b"id\n3\n"))
    for hidden in ("_SUCCESS", ".a.csv.crc", "_temporary/0/c.csv"):
        landing.put(hidden, "id\n99\n")
    first = landing.copy()
    assert (first.answer["engine"], files_of(first)) == (engine, [3, 2, 0])
    assert ("spark.app.id" in owner.metadata("sales.t")["snapshots"][0]["summary"]) == (engine == "spark")
    again = landing.copy()
    assert (files_of(again), again.answer["commits"]) == ([0, 0, 2], [])

    landing.put("a.csv", "id\n7\n")
    landing.put("c.json", '{"id": 4}')
    landing.put("d.txt", "not for us")
    third = landing.copy("PATTERN = '*.[cj]s*'")
    assert (files_of(third), ids(owner)) == ([1, 1, 2], [1, 2, 3, 4])
    assert "such as a.csv, changed" in third.manifest["notes"][0]
    assert files_of(landing.copy("PATTERN = 'a.csv' COPY_OPTIONS ('force' = 'true')")) == [1, 1, 0]
    assert files_of(landing.copy("COPY_OPTIONS (mode = replace)", folder="old")) == [1, 1, 0]
    assert (files_of(landing.copy("PATTERN = '*.csv*'")), ids(owner)) == ([1, 1, 1], [3, 7])
    tenant.assert_stamped("sales.t", owner)
    assert (f"s3://lakehouse.{landing.prefix}", "sales.t") in edges(owner, "sales.t")


@pytest.mark.also_on_spark
def test_a_prefix_gives_the_table_that_an_upload_gives(owner, landing):
    german = (
        'Bericht\r\n\r\nid;text;n;day;at;ok\r\n007;"a;\n""b""";1.234,5;31.01.2024;2024-01-31T12:00:00+02:00;TRUE\r\n'
    )
    german += '  \r\n;;;;;\r\n8;"";NA;01.02.2024;2024-01-31 12:00:00.5Z;false\r\n9;é\\;-1e3;;;\r\n'
    spaced = 'id, text, at\n1, "a, b", 1/31/2024 9:05 PM\n2, 5" nail, 2/1/2024\n'
    nested = '{"id": 1, "in": {"n": [1, null], "s": "x"}, "big": 1234567890123456.78}\n\n{"id": 2, "day": "2024-01-31"}'
    typed = pa.table({"id": pa.array([1], pa.int32()), "day": [date(1500, 3, 1)], "in": [{"n": [1.5]}], "s": ["NA"]})
    files = {
        "german.csv": (german.encode("cp1252"), {"encoding": "windows-1252"}),
        "spaced.csv": (spaced, {}),
        "mixed.tsv": ("\ufeffid\tn\r\n1\t2\n3\t4\r", {}),
        "escaped.csv": (
            'id,day,s\n1,20240131,"a\\"b"\n2,20240201,-\n',
            {"escape": "\\", "date_format": "%Y%m%d", "null": "-"},
        ),
        "nested.jsonl": (nested, {}),
        "list.json": ('[{"id": 1, "n": 0.1},\n{"id": 2, "n": 3}]', {}),
        "typed.parquet": (parquet(typed), {}),
    }
    for name, (content, options) in files.items():
        landing.put(name, content)
        copied = owner.api(
            "POST",
            "/loads",
            {"table": "sales.t", "location": landing.location, "pattern": name, "mode": "replace"}
            | {"format_options": options, "wait_timeout": "50s"},
        )
        assert ok(copied)["status"] == {"state": "SUCCEEDED"}, name
        assert counts(load(owner, content, name, table="sales.u", mode="replace", **options))["rows_loaded"] > 0
        assert contents(owner) == contents(owner, "sales.u"), name


@pytest.mark.also_on_spark
def test_no_engine_cuts_an_int96_time(owner, landing, engine):
    for name, nanoseconds in {"a.parquet": 1000, "b.parquet": 1001}.items():
        times = pa.table({"at": pa.array([nanoseconds], pa.timestamp("ns"))})
        landing.put(name, parquet(times, use_deprecated_int96_timestamps=True))
    assert files_of(landing.copy("PATTERN = 'a.parquet'")) == [1, 1, 0]
    assert owner.sql("SELECT CAST(t.at AS STRING) FROM sales.t") == [["1970-01-01 00:00:00.000001"]]
    fine = landing.copy("PATTERN = 'b.parquet'", table="sales.u")
    if engine == "spark":
        fine.fails("BAD_REQUEST", "Spark cannot keep the nanoseconds in the column at of b.parquet")
    else:
        assert owner.sql("SELECT * FROM sales.u") == [["1970-01-01 00:00:00.000001001"]]


@pytest.mark.also_on_spark
def test_a_late_row_widens_its_type_or_fails_with_its_line_and_leaves_its_file_unloaded(owner, landing):
    rows = "id,n,s\n" + "".join(f"{number},1,a\n" for number in range(200_000))
    for last, words in {"1,x,a": "a.csv, line 200002, column n", '1,1,"a': "ine 200002", "1,1": "fewer values"}.items():
        landing.put("day=2024-01-31/a.csv", f"{rows}{last}\n")
        landing.copy().fails("BAD_REQUEST", words)
    assert owner.names_in("sales") == []
    landing.put("day=2024-01-31/a.csv", rows + "1,0.5,a\r\n")
    assert files_of(landing.copy()) == [200_001, 1, 0]
    assert owner.sql("SELECT sum(n), max(s), max(day + 1) FROM sales.t") == [["200000.5", "a", "2024-02-01"]]


@pytest.mark.also_on_spark
def test_files_without_rows_hold_up_no_others_and_a_late_mark_is_not_guessed(owner, landing):
    for name, text in {"a.json": "[ ]", "b.csv": "\n", "c.csv": "id\n1\n"}.items():
        landing.put(name, text)
    assert files_of(landing.copy()) == [1, 1, 0]
    landing.put("d.csv", "\r\n")
    again = landing.copy()
    assert (files_of(again), again.manifest["notes"]) == ([0, 0, 3], ["d.csv: It is empty"])
    landing.put("e.csv", "k;n\n" + "a text;1\n" * 200_000 + "b;1,234\n")
    landing.copy("PATTERN = 'e.csv'", table="sales.u").fails("BAD_REQUEST", "--decimal")


def test_only_an_allowed_and_granted_prefix_is_read_and_never_a_tables(tenant, owner, landing, server, minio):
    landing.put("a.csv", "id\n1\n")
    writer = tenant.principal(roles=["editor"])
    landing.copy(by=writer).fails("PERMISSION_DENIED", "TABLE_READ_DATA")
    assert ok(writer.api("GET", "/sources"))["sources"] == []
    owner.sql(f"GRANT SELECT ON SOURCE landing TO `{writer.client_id}`")
    assert files_of(landing.copy(by=writer)) == [1, 1, 0]
    assert [each["name"] for each in ok(writer.api("GET", "/sources"))["sources"]] == ["landing"]
    assert {"source": "landing"} in [grant["on"] for grant in ok(owner.api("GET", "/grants"))["grants"]]
    eventually(lambda: tenant.events(action="source.read", principal=writer.client_id))
    owner.sql(f"REVOKE SELECT ON SOURCE landing FROM `{writer.client_id}`")
    landing.copy(by=writer).fails("PERMISSION_DENIED")

    other = server.tenant()
    table = other.table()["metadata"]["location"]
    for place in (landing.location + "x", table, "s3://lakehouse/landing"):
        owner.run(f"COPY INTO sales.t FROM '{place}'").fails("PERMISSION_DENIED")
    owner.run(f"COPY INTO sales.t FROM '{landing.location}/../x'").fails("BAD_REQUEST")
    other.owner.run(landing.statement()).fails("PERMISSION_DENIED")

    def create(by, location):
        return by.api("POST", "/sources", {"name": "more", "location": location, "storage": "minio"})

    assert refusal(create(owner, "s3://lakehouse/more")) == FORBIDDEN
    for place in (table, "s3://lakehouse", other.root + ".results"):
        assert "where tables may lie" in message(create(tenant.operator, place))
    ok(other.operator.api("PATCH", "", {"authorized_paths": [landing.location + "/theirs"]}))
    landing.copy().fails("PERMISSION_DENIED", "where tables may lie")
    assert files_of(landing.copy(folder="ours")) == [0, 0, 0]


def test_statements_that_race_or_are_canceled_load_each_file_once(tenant, owner, landing):
    owner.sql("CREATE TABLE sales.t (id BIGINT)")
    callers, chance = [tenant.principal(roles=["admin"]) for _ in range(3)], random.Random(5)

    def copy(caller, pause):
        statement = caller.start(landing.statement())
        time.sleep(pause)
        return (statement.cancel() if pause else statement).wait().state

    with ThreadPoolExecutor(3) as pool:
        for number in range(8):
            landing.put(f"{number}.csv", f"id\n{number}\n")
            list(pool.map(copy, callers, [0, 0, chance.uniform(0.01, 0.2)]))
    assert (landing.copy().state, ids(owner)) == ("SUCCEEDED", list(range(8)))


def test_a_server_that_is_killed_during_copies_loads_each_file_once(own_server, minio):
    server, chance = own_server(), random.Random(9)
    owner = server.tenant(engine="duckdb").owner
    landing = Landing(owner.tenant, minio)
    for number in range(5):
        landing.put(f"{number}.csv", f"id\n{number}\n")
        owner.start(landing.statement())
        time.sleep(chance.uniform(0.1, 0.6))
        server.crash_and_restart()
    assert (landing.copy().state, ids(owner)) == ("SUCCEEDED", list(range(5)))


def test_a_sync_of_files_copies_on_a_schedule_and_shows_a_bad_one(tenant, owner, landing):
    landing.put("a.csv", "id\n1\n")
    body = {"name": "files", "mode": "files", "from": landing.location, "to": "sales.t", "interval_seconds": 1}
    ok(owner.api("POST", "/syncs", body | {"copy_options": {"pattern": "*.csv"}}))

    def sync():
        return ok(owner.api("GET", "/syncs/files"))

    eventually(sync, until=lambda seen: seen["state"] == "following")
    landing.put("b.csv", "id\nx\n")
    assert "b.csv, line 2" in eventually(sync, until=lambda seen: seen["state"] == "failing")["error"]
    landing.put("b.csv", "id\n2\n")
    eventually(lambda: ids(owner), equals=[1, 2])
    ok(owner.api("DELETE", "/syncs/files"))
