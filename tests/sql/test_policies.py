"""Projections as each engine builds them, and the door as a restricted reader meets it."""

import hashlib
import math
import random
import uuid
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest
from harness.api import GONE, ok, refusal
from harness.filters import VALUES, random_filter, random_rows
from harness.policies import (
    NAME,
    analyst,
    as_text,
    batch,
    builds,
    customer,
    customers,
    ids_of,
    location_of,
    masked,
    passes,
    regional,
    regional_policy,
    rows_of,
    set_policy,
)
from pyiceberg.schema import Schema
from pyiceberg.transforms import BucketTransform, IdentityTransform, MonthTransform, TruncateTransform
from pyiceberg.types import LongType, NestedField, UUIDType


def test_each_reader_gets_its_own_rows_through_the_door_whatever_happens_to_the_table(tenant, owner):
    table = customers(tenant, 1, 2, 3, 4)
    regional_policy(tenant)
    europe, america = analyst(tenant, "EU"), analyst(tenant, "US")

    def holds(*numbers):
        for reader, odd in ((europe, 1), (america, 0)):
            expected = regional(*(n for n in numbers if n % 2 == odd))
            assert reader.sql(f"SELECT * FROM {NAME} ORDER BY id") == as_text(expected)
            assert rows_of(reader) == expected
        assert owner.sql(f"SELECT * FROM {NAME} ORDER BY id") == as_text(map(customer, numbers))

    holds(1, 2, 3, 4)
    first = location_of(europe)
    table.append(batch(5, 6))
    holds(1, 2, 3, 4, 5, 6)
    owner.sql(f"INSERT INTO {NAME} VALUES (8, 'US', 'secret8@example.org', DATE '1988-03-04')")
    holds(1, 2, 3, 4, 5, 6, 8)
    owner.sql(f"ALTER TABLE {NAME} RENAME COLUMN email TO mail")
    owner.sql(f"ALTER TABLE {NAME} RENAME COLUMN region TO area")
    holds(1, 2, 3, 4, 5, 6, 8)
    assert europe.sql(f"SELECT DISTINCT area, mail FROM {NAME}") == [["EU", "xxxxxxn@xxxxxxx.xxx"]]
    assert (location_of(europe), builds(tenant).count("built")) == (first, 2)

    owner.sql(f"DELETE FROM {NAME} WHERE id IN (3, 4)")
    holds(1, 2, 5, 6, 8)
    owner.sql(f"INSERT INTO {NAME} VALUES (7, 'EU', 'secret7@example.org', DATE '1987-03-04')")
    holds(1, 2, 5, 6, 7, 8)
    assert location_of(europe) == first

    ok(owner.api("PATCH", "/policies/regions", {"row_filter": "area = attribute('region') AND id > 2", "masks": []}))
    assert europe.sql(f"SELECT * FROM {NAME} ORDER BY id") == as_text(map(customer, (5, 7)))


@pytest.mark.also_on_spark
@pytest.mark.parametrize("product", ["postgres"])
def test_a_restricted_reader_can_copy_what_it_sees_and_on_spark_do_no_more(tenant, owner, origin):
    table = customers(tenant, 1, 2)
    regional_policy(tenant)
    editor, snapshot = analyst(tenant, "EU", role="editor"), table.current_snapshot().snapshot_id
    if tenant.record["engine"] == "spark":
        editor.run(f"INSERT INTO {NAME} SELECT * FROM {NAME}").fails("PERMISSION_DENIED", "the policy regions")
        editor.run(f"DELETE FROM {NAME} WHERE id = 1").fails("PERMISSION_DENIED", "the policy regions")
        then, foreign = f"SELECT * FROM {NAME} VERSION AS OF {snapshot}", f"SELECT * FROM {origin.prefix}.customers"
        assert (editor.run(then).state, len(owner.sql(then))) == ("FAILED", 2)
        tenant.grant(editor, "TABLE_READ_DATA", {"connection": "crm"})
        rules = {"name": "one", "row_filter": "id = 1", "except_roles": ["admin"]}
        ok(owner.api("POST", "/policies", {"on": origin.on("customers"), **rules}))
        editor.run(foreign).fails("PERMISSION_DENIED", "the policy one")
        assert len(owner.sql(foreign)) == 4
    editor.sql(f"CREATE TABLE sales.copy AS SELECT * FROM {NAME}")
    assert rows_of(owner, "sales.copy") == regional(1)
    tenant.principal(roles=["reader"]).run(f"SELECT * FROM {NAME}").fails("PERMISSION_DENIED", "attribute region")


def test_a_stored_result_is_withheld_once_its_reader_is_shown_something_else(tenant, owner):
    customers(tenant, 1, 2)
    tenant.table_with_rows()
    reader = analyst(tenant, "EU")
    before, other = reader.run(f"SELECT email FROM {NAME}"), reader.run("SELECT id FROM sales.orders")
    quoting, own = reader.run(f"SELECT CAST(email AS INT) FROM {NAME}"), owner.run(f"SELECT email FROM {NAME}")
    assert "secret" in str(quoting.answer["status"])
    regional_policy(tenant)
    under = reader.run(f"SELECT email FROM {NAME}")
    assert refusal(before.chunk(0)) == GONE
    assert "secret" not in str((before.poll().answer, quoting.poll().answer, ok(reader.api("GET", "/sql/statements"))))
    assert [len(each.poll().rows()) for each in (other, own, under)] == [2, 2, 1]
    ok(owner.api("PATCH", f"/principals/{reader.client_id}", {"attributes": {"region": "US"}}))
    assert refusal(under.chunk(0)) == GONE
    ok(owner.api("DELETE", "/policies/regions"))
    assert len(before.poll().rows()) == 2


TEXTS = ["ada.91@example.org", "4111-1111 (x), 😀é\n'\\$1", "abcd", "😀é", "", None]
MOMENTS = [datetime(2024, 7, 15, 23, 59, 59, 999999), datetime(1969, 12, 31, 1), datetime(1600, 2, 29), *[None] * 3]


def hashed(number, size):
    digest = number is not None and hashlib.sha256(number.to_bytes(size, "little", signed=True)).digest()
    return int.from_bytes(digest[:size], "little", signed=True) if digest else None


@pytest.mark.also_on_spark
def test_each_mask_gives_what_the_specification_says_and_keeps_the_type(tenant):
    texts, zoned = pa.array(TEXTS), [moment and moment.replace(tzinfo=UTC) for moment in MOMENTS]
    cases = [(texts, action) for action in ("mask-alphanum", "show-first-4", "show-last-4", "sha-256-global")]
    cases += [(pa.array([text and text.encode() for text in TEXTS[:4]] + [b"", None]), "sha-256-global")]
    for values in (MOMENTS, zoned, [moment and moment.date() for moment in MOMENTS]):
        cases += [(pa.array(values), action) for action in ("truncate-to-year", "truncate-to-month")]
    cases = [(values, action, [masked(value, action) for value in values.to_pylist()]) for values, action in cases]
    for kind, size in ((pa.int32(), 4), (pa.int64(), 8)):
        numbers = [0, 1, -1, 2 ** (8 * size - 1) - 1, -(2 ** (8 * size - 1)), None]
        cases.append((pa.array(numbers, kind), "sha-256-global", [hashed(number, size) for number in numbers]))
    epoch = datetime(1970, 1, 1)
    fixed = [(True, False), (7, 0), (1.5, 0.0), (Decimal("1.25"), 0), ("a", "XXXXXXXX"), (b"a", b""), ([1], [])]
    fixed += [(MOMENTS[0], epoch), (zoned[0], epoch.replace(tzinfo=UTC)), (date(2020, 1, 2), epoch.date())]
    fixed += [({"a b": 1, "inner": {"t": "x"}}, {"a b": 0, "inner": {"t": "XXXXXXXX"}})]
    typed = [(pa.array([value] * 5 + [None]), zero) for value, zero in fixed]
    for values, zero in [*typed, (pa.array([[("k", 1)]] * 6, pa.map_(pa.string(), pa.int64())), [])]:
        cases += [(values, "mask-to-fixed-value", [zero] * 6), (values, "replace-with-null", [None] * 6)]
    names = [f"c {number}'\"`" for number in range(len(cases))]
    people = [(text and {"mail": text, "age": 3, "tags": ["a"]}) or None for text in TEXTS]
    data = pa.table({"id": range(6), "person": people} | {n: case[0] for n, case in zip(names, cases, strict=True)})
    source = tenant.owner.catalog().create_table(NAME, data.schema)
    source.append(data)
    set_policy(
        tenant, masks={"person.mail": "mask-alphanum"} | {n: case[1] for n, case in zip(names, cases, strict=True)}
    )

    shown = tenant.principal(roles=["reader"]).catalog().load_table(NAME)
    assert shown.schema() == source.schema()
    found = shown.scan().to_arrow().sort_by("id")
    for name, (values, action, expected) in zip(names, cases, strict=True):
        assert found[name].to_pylist() == expected, (action, values.type)
    assert found["person"].to_pylist() == [p and p | {"mail": masked(p["mail"], "mask-alphanum")} for p in people]


@pytest.mark.also_on_spark
def test_a_uuid_can_be_filtered_and_masked(tenant):
    schema = Schema(NestedField(1, "id", LongType()), NestedField(2, "a", UUIDType()), NestedField(3, "b", UUIDType()))
    keys = [uuid.UUID(int=n << 126 | 10) for n in range(3)]
    tenant.owner.catalog().create_table(NAME, schema)
    tenant.owner.sql(f"INSERT INTO {NAME} VALUES " + ", ".join(f"({n}, '{k}', '{k}')" for n, k in enumerate(keys)))
    set_policy(tenant, f"a >= '{str(keys[1]).upper()}'", {"b": "mask-to-fixed-value"})
    found = tenant.principal(roles=["reader"]).sql(f"SELECT id, CAST(a AS STRING), CAST(b AS STRING) FROM {NAME}")
    assert sorted(found) == [[str(n), str(keys[n]), str(uuid.UUID(int=0))] for n in (1, 2)]


def test_partitions_are_kept_unless_their_column_is_masked(tenant):
    table = customers(tenant)
    with table.update_spec() as update:
        update.add_field("id", BucketTransform(2)).add_field("born", MonthTransform())
        update.add_field("email", TruncateTransform(7))
    tenant.owner.sql(
        f"INSERT INTO {NAME} VALUES "
        + ", ".join("({}, '{}', '{}', DATE '{}')".format(*customer(n)) for n in range(1, 9))
    )
    regional_policy(tenant)
    reader = analyst(tenant, "EU")
    shown = reader.catalog().load_table(NAME)
    kept = [IdentityTransform(), BucketTransform(2), MonthTransform()]
    assert [field.transform for field in shown.spec().fields] == kept
    assert rows_of(reader) == regional(1, 3, 5, 7)
    assert rows_of(reader, row_filter="id = 3 and born = '1983-01-01'") == regional(3)
    assert len(shown.scan(row_filter="born < '1984-01-01'").plan_files()) == 2


@pytest.mark.parametrize("version", ["1", "2"])
def test_manifests_that_were_merged_still_only_extend(tenant, version):
    merging = {"commit.manifest-merge.enabled": "true", "commit.manifest.min-count-to-merge": "2"}
    table = customers(tenant, 1, 2, **merging, **{"format-version": version})
    regional_policy(tenant)
    reader = analyst(tenant, "EU")
    assert ids_of(reader) == [1]
    for number in (3, 5):
        table.append(batch(number, number + 1))
        assert len(table.current_snapshot().manifests(table.io)) == 1
        assert ids_of(reader) == list(range(1, number + 1, 2))
    assert builds(tenant) == ["built", "extended", "extended"]
    assert not [name for name in tenant.server.files(table.location()) if "increment" in name]


def test_random_filters_match_a_model(tenant, engine):
    rng = random.Random(12)
    kinds = [pa.int32(), pa.float32(), pa.float64(), pa.decimal128(9, 2), pa.string(), pa.date32()]
    kinds += [pa.timestamp("us", "UTC"), pa.bool_(), pa.binary()]
    point = pa.struct({"x": pa.int64()})
    schema = pa.schema({"id": pa.int64(), **dict(zip(VALUES, kinds, strict=False)), "point": point})
    table, rows = tenant.owner.catalog().create_table(NAME, schema), []
    for _ in range(8):
        some = random_rows(rng, len(rows), 15)
        nested = [row | {"point": {"x": row["point.x"]} if row["point.x"] or row["id"] % 2 else None} for row in some]
        table.append(pa.Table.from_pylist(nested, schema))
        rows += [row | {"point.x": kept["point"] and row["point.x"]} for row, kept in zip(some, nested, strict=True)]
    assert any(row["d"] is None for row in rows)
    assert any(math.isnan(row["d"] or 0) for row in rows)
    set_policy(tenant, False, name="random")
    reader, sizes = tenant.principal(roles=["reader"]), set()
    for _ in range(60 if engine == "duckdb" else 25):
        node, _ = random_filter(rng)
        policy = ok(tenant.owner.api("PATCH", "/policies/random", {"row_filter": node}))
        expected = [row["id"] for row in rows if passes(node, row)]
        found = reader.catalog().load_table(NAME).scan(selected_fields=["id"]).to_arrow()["id"].to_pylist()
        assert sorted(found) == expected, policy["row_filter_text"]
        sizes.add(len(expected))
    assert len(sizes) > 10
