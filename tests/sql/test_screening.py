"""Filters and masks in the embedded engine's scans: what they show, and all that must not tell of the rest."""

import random
import re
from datetime import UTC, datetime

import pyarrow as pa
import pytest
from harness.api import message, ok
from harness.facts import label
from harness.filters import VALUES, random_filter, random_rows
from harness.lake import live_files
from harness.ontology import agent, apply, find, keys, where
from harness.policies import (
    NAME,
    analyst,
    as_text,
    batch,
    builds,
    customers,
    masked,
    passes,
    regional,
    regional_policy,
    set_policy,
)
from harness.sizes import sizes


@pytest.fixture
def tenant(server):
    return server.tenant(engine="duckdb")


@pytest.fixture
def secrets(tenant, owner):
    """Every value of the rows that are not in the EU, and every `code`, is one that no reader may meet."""
    owner.sql(
        "CREATE TABLE sales.t (id BIGINT, region STRING, n STRING, d INT, code STRING, tags STRING[])"
        " WITH ('format-version' = 3, 'note' = 'planted in a property')"
    )
    owner.sql(
        "INSERT INTO sales.t SELECT i, if(i % 2 = 1, 'EU', 'planted'), if(i % 2 = 1, i::STRING, 'planted ' || i),"
        " i % 2, 'planted code', [if(i % 2 = 1, '1', 'planted')] FROM range(1, 5001) AS r(i)"
    )
    set_policy(tenant, "region = attribute('region')", {"code": "mask-alphanum"}, table="sales.t", name="hide")
    return analyst(tenant, "EU")


def test_a_statement_waits_for_no_copy_and_stores_none(tenant, owner):
    table = customers(tenant, 1, 2, 3, 4)
    regional_policy(tenant)
    europe, america = analyst(tenant, "EU"), analyst(tenant, "US")
    assert europe.sql(f"FROM {NAME} ORDER BY id") == as_text(regional(1, 3))
    table.append(batch(5, 6))
    owner.sql(f"UPDATE {NAME} SET region = 'US' WHERE id = 3")
    owner.sql(f"CREATE VIEW sales.mails AS SELECT id, email FROM {NAME}")
    assert europe.sql(f"FROM {NAME} ORDER BY id") == as_text(regional(1, 5))
    assert america.sql("FROM sales.mails ORDER BY id") == [[n, "xxxxxxn@xxxxxxx.xxx"] for n in "2346"]
    assert europe.sql(f"SELECT count(*), max(id) FROM {NAME}") == [["2", "5"]]
    assert (builds(tenant), ok(owner.api("GET", "/projections"))["projections"]) == ([], [])
    assert not tenant.server.files(tenant.root.rstrip("/") + ".projections")


FALLIBLE = [
    "SELECT count(*) FROM sales.t WHERE CAST(n AS INT) > 0",
    "SELECT count(*) FROM sales.t WHERE CAST(n AS INT) > 0 AND id > 0",
    "SELECT count(*) FROM sales.t WHERE 7 // CAST(n AS INT) >= 0",
    "SELECT count(*) FROM sales.t WHERE (1 - d) + 2147483647 > d",
    "SELECT count(CAST(tags AS INT[])) FROM sales.t",
    "SELECT count(list_dot_product([1.0], [nullif(d, 0)])) FROM sales.t",
    "SELECT count(*) FROM sales.t WHERE CASE WHEN region = 'EU' THEN true ELSE error(region) END",
    "SELECT count(*) FROM sales.t WHERE CASE WHEN code LIKE 'x%' THEN true ELSE error(code) END",
    "SELECT count(*) FROM sales.t WHERE strptime('2020-' || d, '%Y-%m') IS NOT NULL",
    "SELECT count(*) FROM sales.t WHERE regexp_matches('a', if(d = 1, 'a', '(' || n))",
    "SELECT count(*) FROM sales.t WHERE CAST(tags[1] AS INT) = 1",
    "SELECT count(*) FROM sales.t WHERE n::JSON IS NOT NULL",
    "SELECT count(*) FROM sales.t AS a JOIN range(5001) AS r(i) ON CAST(a.n AS BIGINT) = r.i",
    "SELECT count(*) FROM sales.t WHERE CAST(n AS INT) IN (SELECT id FROM sales.t)",
    "SELECT count(*) FROM (SELECT n FROM sales.t ORDER BY CAST(n AS INT) LIMIT 2500)",
    "WITH w AS (FROM sales.t) SELECT count(*) FROM w AS a WHERE EXISTS (FROM w WHERE w.n::INT = a.n::INT)",
]


def test_what_would_fail_on_a_hidden_value_succeeds(secrets, owner):
    for query in FALLIBLE:
        assert owner.run(query).state == "FAILED", query
        for pruning in (True, False):
            assert secrets.sql(query, pruning=pruning) == [["2500"]], query
    failing = secrets.run("SELECT count(*) FROM sales.t WHERE CAST(code AS INT) > 0")
    failing.fails("BAD_REQUEST", "xxxxxxxxxxxx")
    secrets.run("SELECT count(*) FROM sales.t WHERE n = error(n)").fails("BAD_REQUEST", "Invalid Input Error: ")


def test_a_filter_on_a_masked_column_meets_the_mask(secrets, owner):
    for test, count in (("= 'planted code'", "0"), ("= 'xxxxxxxxxxxx'", "2500"), ("> 'q'", "2500"), ("< 'q'", "0")):
        assert secrets.sql(f"SELECT count(*) FROM sales.t WHERE code {test}") == [[count]]
    owner.sql("CREATE TABLE sales.guesses AS SELECT * FROM (VALUES ('planted code'), ('xxxxxxxxxxxx')) AS v(code)")
    assert secrets.sql("SELECT DISTINCT code FROM sales.t JOIN sales.guesses USING (code)") == [["xxxxxxxxxxxx"]]
    assert secrets.sql("SELECT code FROM sales.t ORDER BY code LIMIT 1") == [["xxxxxxxxxxxx"]]


def test_plans_and_metadata_are_the_same_whatever_is_hidden(secrets, owner):
    asked = [
        "EXPLAIN FROM sales.t",
        "EXPLAIN FROM sales.t WHERE id > 6000",
        "EXPLAIN FROM sales.t WHERE n = 'zebra' AND d = 7",
        "EXPLAIN (FORMAT json) SELECT count(*), min(d), max(id) FROM sales.t",
        "EXPLAIN SELECT a.n FROM sales.t AS a JOIN sales.t AS b USING (id) GROUP BY ALL ORDER BY 1 LIMIT 3",
        "SUMMARIZE SELECT id, n, code FROM sales.t",
        "DESCRIBE sales.t",
        "SHOW CREATE TABLE sales.t",
        "SHOW TBLPROPERTIES sales.t",
        "SELECT * FROM information_schema.columns WHERE table_name = 't'",
    ]

    def answers():
        return [str(secrets.sql(query)) for query in asked]

    before = answers()
    owner.sql("INSERT INTO sales.t SELECT i, 'planted', 'zebra', 7, 'planted', [] FROM range(6001, 90000) AS r(i)")
    owner.sql("UPDATE sales.t SET region = 'planted' WHERE id = 2")
    assert answers() == before
    assert "planted" not in str(before)
    assert "hide" in before[0]
    for options in ("ANALYZE", "(ANALYZE, FORMAT json)"):
        secrets.run(f"EXPLAIN {options} FROM sales.t").fails("PERMISSION_DENIED", "leave ANALYZE out")
        assert owner.sql(f"EXPLAIN {options} FROM sales.t")

    history = secrets.sql("DESCRIBE HISTORY sales.t")
    assert [(row[3], row[6], row[7]) for row in history] == [(owner.client_id, None, None)] * 3
    assert not re.search("records|s3://", str(secrets.sql("FROM sales.t.snapshots")))
    assert len(secrets.sql("FROM sales.t.history")) == 3
    for part in ("files", "data_files", "delete_files", "manifests", "partitions"):
        secrets.run(f"FROM sales.t.{part}").fails("PERMISSION_DENIED", "the policy hide")
        assert owner.sql(f"FROM sales.t.{part}")
    for column in ("_file", "_pos", "_carbon_file", "_row_id", "_last_updated_sequence_number"):
        secrets.run(f"SELECT {column} FROM sales.t AS t(a, b, c)").fails("BAD_REQUEST", column)
        assert owner.sql(f"SELECT {column} FROM sales.t LIMIT 1")


def test_the_filter_prunes_files_and_a_broken_one_is_not_named(tenant, owner):
    table = customers(tenant, 1, 2)
    set_policy(tenant, "region = attribute('region') OR region <> 'US' AND id > 100")
    [american] = [file for file in live_files(table) if "region=US" in file.file_path]
    tenant.server.path_of(american.file_path).write_bytes(b"broken".ljust(american.file_size_in_bytes))
    assert analyst(tenant, "EU").sql(f"SELECT id FROM {NAME}") == [["1"]]
    for pruning, reader in ((False, analyst(tenant, "EU")), (True, analyst(tenant, "US"))):
        words = reader.run(f"SELECT id FROM {NAME}", pruning=pruning).fails("EXECUTION_FAILED", "cannot be used")
        assert "region=" not in words
    owner.run(f"SELECT id FROM {NAME}").fails("EXECUTION_FAILED", "region=US")


def test_a_table_of_ones_own_cannot_borrow_a_restricted_ones_files(tenant, secrets, owner):
    ok(owner.create_namespace("own"))
    for privilege in ("TABLE_CREATE", "TABLE_WRITE_DATA"):
        tenant.grant(secrets, privilege, {"namespace": ["own"]})
    source = owner.catalog().load_table("sales.t")
    own = secrets.catalog().create_table("own.t", source.schema())
    with own.transaction() as transaction, transaction.update_snapshot().fast_append() as append:
        for file in live_files(source):
            append.append_data_file(file)
    assert secrets.sql("SELECT count(code), count(n) FROM sales.t") == [["2500", "2500"]]
    for query in (
        "SELECT code FROM own.t",
        "SELECT max(n) FROM own.t WHERE n > 'p'",
        "SELECT code FROM sales.t UNION ALL SELECT code FROM own.t",
        "SELECT code FROM own.t UNION ALL SELECT code FROM sales.t",
        "SELECT o.code FROM own.t AS o JOIN sales.t USING (id)",
    ):
        failed = secrets.run(query).answer
        assert (failed["status"]["state"], "planted" in str(failed)) == ("FAILED", False)


def test_time_travel_and_branches_are_under_todays_policies(tenant, owner):
    owner.sql(f"CREATE TABLE {NAME} (id INT, region STRING, email STRING, old STRING, who STRUCT(a STRING, b STRING))")
    owner.sql(
        f"INSERT INTO {NAME} VALUES (1, 'EU', 'a1', 'planted', {{a: 'x', b: 'planted'}}), (2, 'US', 'b2', '', NULL)"
    )
    first = owner.metadata(NAME)["current-snapshot-id"]
    owner.sql(f"ALTER TABLE {NAME} CREATE BRANCH audit")
    for change in ("RENAME COLUMN email TO mail", "DROP COLUMN old", "DROP COLUMN who.b", "ADD COLUMN tier INT"):
        owner.sql(f"ALTER TABLE {NAME} {change}")
    owner.sql(f"UPDATE {NAME} SET region = 'EU', tier = 1")
    set_policy(tenant, "region = 'EU'", {"mail": "mask-alphanum", "tier": "replace-with-null"}, name="p")
    reader, then = tenant.principal(roles=["reader"]), f"FROM {NAME} AT (VERSION => {first})"
    assert reader.sql(f"SELECT id, email, old, who.a, who.b {then}") == [["1", "xn", None, "x", None]]
    assert reader.sql(f"SELECT id, mail FROM {NAME}.branch_audit") == [["1", "xn"]]
    assert reader.sql(f"SELECT id, mail FROM {NAME} ORDER BY id") == [["1", "xn"], ["2", "xn"]]
    assert len(owner.sql(then)) == 2
    ok(owner.api("PATCH", "/policies/p", {"row_filter": "tier IS NULL"}))
    reader.run(then).fails("PERMISSION_DENIED", "That version of the table lacks a column")


def test_a_mask_on_a_time_is_the_same_in_every_zone(tenant, owner):
    late = datetime(2024, 12, 31, 23, 30, tzinfo=UTC)
    data = pa.table({"a": [late], "b": [late], "c": [late]})
    owner.catalog().create_table(NAME, data.schema).append(data)
    set_policy(tenant, masks={"a": "truncate-to-year", "b": "truncate-to-month", "c": "mask-to-fixed-value"})
    reader = tenant.principal(roles=["reader"])
    expected = [int(masked(late, f"truncate-to-{unit}").timestamp()) for unit in ("year", "month")] + [0]
    for zone in ("UTC", "Asia/Tokyo"):
        query = f"SELECT epoch(a)::BIGINT, epoch(b)::BIGINT, epoch(c)::BIGINT FROM {NAME}"
        assert reader.sql(query, time_zone=zone) == as_text([expected])


def test_the_audit_says_what_restricted_a_read_and_which_columns_it_used(tenant, owner):
    customers(tenant, 1, 2)
    regional_policy(tenant)
    ok(label(owner, NAME, column="id", tags=["key"]))
    ok(owner.api("POST", "/policies", {"on": {}, "tag": "key", "name": "keys", "row_filter": "key > 0"}))
    reader = analyst(tenant, "EU")

    def audited(statement):
        events = tenant.events(operation_id=statement.answer["statement_id"], outcome="allowed")
        return {e["action"]: (e["restricted"], e["policies"], e.get("columns")) for e in events if "restricted" in e}

    both = (True, ["keys", "regions"])
    query = f"SELECT max(email) FROM (SELECT * FROM {NAME}) WHERE id > 0"
    assert audited(reader.run(query)) == {"table.load": (*both, None), "table.scan": (*both, ["email", "id"])}
    assert audited(reader.run(f"SELECT CAST(email AS INT) FROM {NAME}"))["table.scan"] == (*both, ["email"])
    assert audited(reader.run(f"SELECT count(*) FROM {NAME}"))["table.scan"] == (*both, [])
    ok(owner.api("DELETE", "/policies/keys"))
    assert audited(owner.run(f"FROM {NAME}"))["table.scan"] == (False, [], ["born", "email", "id", "region"])
    assert "table.scan" not in audited(owner.run(f"EXPLAIN FROM {NAME}"))
    reader.catalog().load_table(NAME)
    loads = tenant.events(principal=reader.client_id, action="table.load", operation_id=None)
    assert {(event["restricted"], *event["policies"]) for event in loads} == {(True, "regions")}
    assert owner.sql(
        "SELECT policies, columns FROM information_schema.access_events WHERE restricted AND action = 'table.scan'"
        " ORDER BY seq LIMIT 1"
    ) == [['["keys","regions"]', '["email","id"]']]
    assert re.search("table.scan .* keys, regions +email, id", tenant.carbon("audit", "access"))


MASKS = {
    "s": ["mask-alphanum", "show-first-4", "show-last-4", "sha-256-global", "replace-with-null"],
    "day": ["truncate-to-year", "truncate-to-month"],
    "i": ["replace-with-null"],
    "point.x": ["replace-with-null"],
}


@sizes("rounds", 25, 300)
def test_random_policies_readers_and_queries_agree_with_a_projection_and_a_model(tenant, owner, rounds):
    rng = random.Random(22)
    kinds = [pa.int32(), pa.float32(), pa.float64(), pa.decimal128(9, 2), pa.string(), pa.date32()]
    kinds += [pa.timestamp("us", "UTC"), pa.bool_(), pa.binary()]
    schema = pa.schema(
        {"id": pa.int64(), **dict(zip(VALUES, kinds, strict=False)), "point": pa.struct({"x": pa.int64()})}
    )
    table, rows = owner.catalog().create_table(NAME, schema), {}
    for _ in range(8):
        some = random_rows(rng, len(rows), 15)
        table.append(pa.Table.from_pylist([row | {"point": {"x": row["point.x"]}} for row in some], schema))
        rows |= {row["id"]: row for row in some}
    set_policy(tenant, False, name="random")
    lists = [rng.sample(range(120), count) for count in (3, 40, 110)]
    readers = [(tenant.principal(roles=["reader"], attributes={"ids": ids}), ids) for ids in lists]
    columns = ["id", "i", "s", "day", "point.x"]

    def check(reader, shown):
        def listed(wanted):
            return [[None if row[name] is None else str(row[name]) for name in columns] for row in wanted]

        assert reader.sql(f"SELECT {', '.join(columns)} FROM {NAME} ORDER BY id") == listed(shown)
        projected = reader.catalog().load_table(NAME).scan().to_arrow().sort_by("id").to_pylist()
        assert listed(row | {"point.x": row["point"]["x"]} for row in projected) == listed(shown)

    counts = set()
    for _ in range(rounds):
        node, (reader, ids) = random_filter(rng)[0], rng.choice(readers)
        own = {"type": rng.choice(["in", "not-in"]), "term": "id"}
        kind = rng.choice(["and", "or"])
        masks = {column: rng.choice(MASKS[column]) for column in rng.sample(sorted(MASKS), rng.randint(0, 3))}
        rules = {
            "row_filter": {"type": kind, "left": node, "right": own | {"values": [{"attribute": "ids"}]}},
            "masks": [{"column": column, "action": action} for column, action in masks.items()],
        }
        ok(owner.api("PATCH", "/policies/random", rules))
        whole = {"type": kind, "left": node, "right": own | {"values": ids}}

        def shown(whole=whole, masks=masks, rows=rows):
            visible = (row for row in rows.values() if passes(whole, row))
            return [row | {name: masked(row[name], action) for name, action in masks.items()} for row in visible]

        check(reader, shown())
        changed, value = rng.sample(sorted(rows), 4), rng.randint(-50, 50)
        owner.sql(f"UPDATE {NAME} SET i = {value} WHERE id IN ({', '.join(map(str, changed))})")
        rows |= {key: rows[key] | {"i": value} for key in changed}
        check(reader, shown())
        for _ in range(3):
            query, text = random_filter(rng, columns[:4], depth=1)
            # Where SQL's unknown and Iceberg's false part, the engine's own verdict on each row it shows is the model.
            by_row = reader.sql(f"SELECT id, ({text}) IS TRUE FROM {NAME} ORDER BY id")
            expected = [[key] for key, holds in by_row if holds == "true"]
            assert reader.sql(f"SELECT id FROM {NAME} WHERE {text} ORDER BY id") == expected, (rules, text)
            assert {int(key) for [key] in expected} <= {row["id"] for row in shown() if passes(query, row)}
        counts.add(len(shown()))
    assert len(counts) > 10
    assert builds(tenant).count("extended") >= rounds - 1


def test_a_foreign_table_is_filtered_and_masked_as_any_other(tenant, owner, origin):
    table, on = f"{origin.prefix}.customers", origin.on("customers")
    rules = {"row_filter": "city = attribute('city')", "masks": [{"column": "name", "action": "mask-alphanum"}]}
    policy = ok(owner.api("POST", "/policies", {"on": on, "name": "cities", "except_roles": ["admin"], **rules}))
    assert (policy["row_filter_text"], policy["masks"][0]["column"]) == (rules["row_filter"], "name")
    reader = tenant.principal(attributes={"city": "Oslo"})
    tenant.grant(reader, "TABLE_READ_DATA", {"connection": "crm"})
    assert reader.sql(f"FROM {table}") == [["1", "xxx", "Oslo"]]
    assert reader.sql(f"SELECT count(*) FROM {table}") == [["1"]]
    assert len(owner.sql(f"FROM {table}")) == 4
    for test, count in (("name = 'Ada'", "0"), ("name = 'xxx'", "1"), ("if(id = 1, true, error(city))", "1")):
        assert reader.sql(f"SELECT count(*) FROM {table} WHERE {test}") == [[count]]
    log = origin.logged(lambda: reader.sql(f"SELECT id FROM {table} WHERE name = 'Ada'"))
    assert ("'Oslo'" in log, "'Ada'" in log) == (True, False)
    assert reader.run(f"FROM {origin.prefix}.CUSTOMERS").state == "FAILED"
    preview = ok(owner.api("POST", "/policies/preview", {"on": on, "principal": reader.client_id}))
    assert (preview["access"], preview["sample"]["rows"]) == ("restricted", [["1", "xxx", "Oslo"]])

    owner.sql(f"CREATE TABLE sales.copy AS FROM {table}")
    tenant.grant(reader, "TABLE_READ_DATA", {"namespace": ["sales"]})
    assert reader.sql("FROM sales.copy") == [["1", "xxx", "Oslo"]]
    origin.change("ALTER TABLE customers RENAME COLUMN name TO called")
    reader.run(f"FROM {table}").fails("PERMISSION_DENIED", "cities cannot be applied. The table has no column name")
    origin.refresh()
    assert "has no column name" in ok(owner.api("GET", "/policies/cities"))["misfit"]
    assert "has no column name" in message(owner.api("PATCH", "/policies/cities", {"name": "towns"}))
    mended = ok(owner.api("PATCH", "/policies/cities", {"masks": [{"column": "called", "action": "mask-alphanum"}]}))
    assert (mended["misfit"], reader.sql(f"FROM {table}")) == (None, [["1", "xxx", "Oslo"]])
    copied = ok(owner.api("GET", f"/tables/{policy['object_id']}/column-lineage?direction=downstream&column=CITY"))
    assert [edge["target_column"] for edge in copied["edges"]] == ["city"]


def test_the_ontology_reads_what_a_statement_does(tenant, owner, origin):
    customers(tenant, 1, 2, 3)
    regional_policy(tenant)
    rules = {"row_filter": "city = 'Oslo'", "masks": [{"column": "name", "action": "mask-alphanum"}]}
    ok(owner.api("POST", "/policies", {"on": origin.on("customers"), "except_roles": ["admin"], **rules}))
    types = {
        "customer": {"table": NAME, "key": "id", "properties": ["id", "email"]},
        "contact": {"table": f"{origin.prefix}.customers", "key": "id", "properties": ["id", "name"]},
    }
    link = {"from": "customer", "to": "contact", "name": "contact", "reverse": "customers", "foreign_key": "id"}
    ok(apply(owner, {"types": types, "links": [link]}))
    reader = agent(tenant, attributes={"region": "EU"})
    tenant.grant(reader, "TABLE_READ_DATA", {"connection": "crm"})
    found = ok(find(reader, "customer", select=["id", "email", "contact.name"], order_by=["id"]))["rows"]
    assert (found, builds(tenant)) == ([[1, "xxxxxxn@xxxxxxx.xxx", "xxx"], [3, "xxxxxxn@xxxxxxx.xxx", None]], [])
    assert keys(reader, {"type": "customer", "where": where("email", "eq", "secret1@example.org")}) == []


def test_a_connections_policies_go_with_it(tenant, owner, origin):
    ok(owner.api("POST", "/policies", {"on": origin.on("customers"), "row_filter": "city = 'Oslo'"}))
    ok(owner.api("DELETE", "/connections/crm"))
    assert ok(owner.api("GET", "/policies"))["policies"] == []


def test_masks_on_nanoseconds_are_the_same_in_a_scan_and_a_projection(lake):
    columns = "a TIMESTAMP_NS, b TIMESTAMP_NS, c TIMESTAMPTZ_NS, d TIMESTAMPTZ_NS"
    lake.sql(f"CREATE TABLE t ({columns}) WITH ('format-version' = 3)")
    lake.sql("INSERT INTO t VALUES (" + ", ".join(["'2024-12-31 23:59:59.999999999'"] * 4) + ")")
    actions = ["truncate-to-month", "mask-to-fixed-value"] * 2
    set_policy(lake.tenant, masks=dict(zip("abcd", actions, strict=True)), table=lake.name())
    reader = lake.tenant.principal(roles=["reader"])
    expected = [int(datetime(2024, 12, 1, tzinfo=UTC).timestamp()) * 10**9, 0] * 2
    for rows in (
        lake.arrow("FROM t", by=reader, time_zone="Asia/Tokyo"),
        reader.catalog().load_table(lake.name()).scan().to_arrow(),
    ):
        assert [column[0].value for column in rows.columns] == expected
