"""OpenLineage's facet columnLineage, and the protection that goes where it says."""

import pytest
from harness.api import BAD_REQUEST, FORBIDDEN, TOO_LARGE, message, ok, refusal
from harness.facts import column_edges, label, tags_of
from harness.open_lineage import dataset, report
from harness.policies import NAME, analyst, customers, regional, regional_policy, rows_of, set_policy

COPY = "sales.copy"


def field(name, *transformations, table=NAME, namespace="carbon"):
    """A transformation is written TYPE/SUBTYPE."""
    kinds = [dict(zip(("type", "subtype"), each.split("/"), strict=True)) for each in transformations]
    return {"namespace": namespace, "name": table, "field": name, "transformations": kinds}


def copy_with(**columns):
    return dataset(COPY, columnLineage={"fields": {name: {"inputFields": each} for name, each in columns.items()}})


def as_they_are():
    return {name: [field(name, "DIRECT/IDENTITY")] for name in ("id", "region", "email", "born")}


@pytest.fixture(autouse=True)
def _tables(tenant):
    customers(tenant, 1, 2, 3)
    customers(tenant, 1, 2, 3, name=COPY)


def test_a_field_that_only_picks_or_orders_rows_is_no_source(owner):
    output = copy_with(
        ID=[field("Id", "DIRECT/IDENTITY"), field("born", "INDIRECT/FILTER", "INDIRECT/SORT")],
        email=[field("email", "DIRECT/TRANSFORMATION"), field("region", "INDIRECT/CONDITIONAL")],
        region=[field("country", table="people", namespace="kafka://broker")],
    )
    ok(report(owner, [NAME, dataset("people", "kafka://broker")], [output], "START", "r1"))
    assert column_edges(owner, COPY) == {}
    ok(report(owner, run="r1"))
    assert column_edges(owner, COPY) == {
        (f"{NAME}.id", f"{COPY}.id"): "copy",
        (f"{NAME}.email", f"{COPY}.email"): "computed",
        (f"{NAME}.region", f"{COPY}.email"): "computed",
        ("kafka://broker.people.country", f"{COPY}.region"): "computed",
    }


def test_masks_and_tags_go_where_it_says_and_a_filter_shuts_the_copy(tenant, owner):
    set_policy(tenant, masks={"email": "mask-alphanum", "born": "truncate-to-year"})
    ok(label(owner, NAME, column="email", tags=["pii"]))
    rules = {"tag": "pii", "masks": [{"action": "show-last-4"}], "except_roles": ["admin"]}
    ok(owner.api("POST", "/policies", {"on": {}, **rules}))
    ok(report(owner, [NAME], [copy_with(**as_they_are())]))
    assert (tags_of(owner, COPY), rows_of(analyst(tenant, "EU"), COPY)) == ({"email": ["pii"]}, regional(1, 2, 3))
    regional_policy(tenant)
    ok(report(owner, [NAME], [copy_with(**as_they_are())]))
    assert (rows_of(analyst(tenant, "EU"), COPY), len(rows_of(owner, COPY))) == ([], 3)


@pytest.mark.parametrize("output", [COPY, copy_with(id=[field("no_such_column")])], ids=["no facet", "unknown column"])
def test_a_copy_whose_columns_are_unknown_is_shut_if_its_source_has_a_policy(tenant, owner, output):
    reader = tenant.principal(roles=["reader"])
    ok(report(owner, [NAME], [output]))
    assert len(rows_of(reader, COPY)) == 3
    set_policy(tenant, masks={"email": "mask-alphanum"})
    ok(report(owner, [NAME], [output]))
    assert (rows_of(reader, COPY), len(rows_of(owner, COPY))) == ([], 3)


def test_a_reporter_who_cannot_write_a_table_cannot_shut_it(tenant, owner):
    regional_policy(tenant)
    reader = analyst(tenant, "EU")
    assert refusal(report(reader, [NAME], [COPY])) == FORBIDDEN
    assert len(rows_of(reader, COPY)) == 3


def test_a_wrong_facet_is_refused_whole(owner):
    for output, kind, reason in (
        (dataset(COPY, columnLineage={"fields": []}), BAD_REQUEST, "must be an object"),
        (dataset(COPY, columnLineage={"fields": {"id": {}}}), BAD_REQUEST, "inputFields"),
        (copy_with(id=[field("")]), BAD_REQUEST, "from 1 to 512 bytes"),
        (copy_with(id=[field(f"c{n}") for n in range(10_001)]), TOO_LARGE, "at most 10000 pairs"),
    ):
        refused = report(owner, [NAME], [output])
        assert (refusal(refused), reason in message(refused)) == (kind, True), message(refused)
    assert column_edges(owner, COPY) == {}
