"""On each engine, the ontology counts no object twice, and takes no key or cardinality on trust."""

import re

import pyarrow as pa
import pytest
from harness.api import ok
from harness.ontology import add_ship, agent, aggregate, apply, complaint, find, keys, metric, port, where, write

SHIP_KEY = "The key of ship is not unique: several objects have the same id"


def kind(table, *properties):
    return {"table": table, "key": "id", "properties": ["id", *properties]}


def test_a_metric_behind_links_takes_each_object_once_in_each_group(tenant, owner):
    port(tenant)
    metrics = [{"function": "count"}, metric("sum", "fee"), metric("sum", "ship.owner.staff")]
    metrics += [metric(function, "ship.tons") for function in ("sum", "average", "count", "max")]
    assert ok(aggregate(owner, "call", metrics=metrics))["rows"] == [[5, 15, 40, 107, 53.5, 2, 100]]
    assert ok(aggregate(owner, "call", metrics=metrics, group_by="quay", order_by="sum_ship.tons"))["rows"] == [
        ["b", 2, 8, 40, 100, 100.0, 1, 100],
        ["a", 3, 7, 40, 107, 53.5, 2, 100],
    ]


def test_a_repeated_key_is_an_error_that_names_its_type_however_the_type_is_reached(tenant, engine):
    ships, helper = port(tenant), agent(tenant)
    bees = {"type": "ship", "where": where("name", "eq", "Bee")}
    questions = [
        (lambda: find(helper, bees, select="id"), [[2]]),
        (lambda: aggregate(helper, "ship"), [[2]]),
        (lambda: find(helper, "call", select="ship.name", limit=1), [["Ant"]]),
        (lambda: aggregate(helper, {"type": "call", "where": where("ship.name", "eq", "Bee")}), [[1]]),
        (lambda: aggregate(helper, {"from": bees, "follow": "calls"}), [[1]]),
        (lambda: aggregate(helper, {"subtract": ["owner", {"from": bees, "follow": "owner"}]}), [[0]]),
    ][:: 1 if engine == "duckdb" else 5]
    for ask, rows in questions:
        assert ok(ask())["rows"] == rows
    add_ship(ships, 2, "Cod")
    for ask, _ in questions:
        assert complaint(answer := ask()) == SHIP_KEY
        assert not re.search("sales|hulls|ds_|SELECT", answer.text)
    first, second = (helper.api("POST", "/ontology/object", {"type": "ship", "key": key}) for key in (1, 2))
    assert (ok(first)["object"]["name"], "Several objects of ship" in complaint(second)) == ("Ant", True)


def test_a_links_one_side_that_the_data_contradicts_is_an_error_that_names_the_link(tenant, owner):
    boxes = write(tenant, "sales.boxes", id=[1, 2, 3, 4], lid=[1, 2, None, None])
    write(tenant, "sales.lids", id=[1, 2])
    write(tenant, "sales.shelves", id=[1, 2])
    placed = write(tenant, "sales.placed", box=[1, 1, 1, 2], shelf=[1, 1, None, 1])
    through = {"through": {"table": "sales.placed", "from": "box", "to": "shelf"}, "cardinality": "many-to-one"}
    links = [
        {
            "from": "box",
            "to": "lid",
            "name": "lid",
            "reverse": "box",
            "foreign_key": "lid",
            "cardinality": "one-to-one",
        },
        {"from": "box", "to": "shelf", "name": "shelf", "reverse": "boxes", **through},
    ]
    types = {"box": kind("sales.boxes"), "lid": kind("sales.lids"), "shelf": kind("sales.shelves")}
    ok(apply(owner, {"types": types, "links": links}))
    assert ok(find(owner, "box", select=["lid.box.id", "shelf.id"]))["rows"] == [[1, 1], [2, 1], *[[None, None]] * 2]

    boxes.append(pa.table({"id": [5], "lid": [2]}))
    placed.append(pa.table({"box": [2], "shelf": [2]}))
    lid = "The link box.lid is one-to-one, but the data links one lid to more than one box"
    shelf = "The link box.shelf is many-to-one, but the data links one box to more than one shelf"
    assert complaint(find(owner, "lid", select="box.id")) == complaint(find(owner, "box", select="lid.id")) == lid
    assert complaint(aggregate(owner, "box", group_by="shelf.id")) == shelf
    assert complaint(find(owner, {"from": "shelf", "follow": "boxes"})) == shelf


@pytest.mark.parametrize("product", ["postgres"])
@pytest.mark.also_on_spark
def test_a_foreign_tables_keys_links_and_types_are_checked_as_it_is_read(tenant, owner, origin):
    origin.sql(
        "CREATE TABLE hulls (id INT, tons INT, spot POINT, a SMALLINT, b BIGINT, c REAL, d FLOAT8, e NUMERIC(9, 2),"
        " f DATE, g TIMESTAMP, h TIMESTAMPTZ, i BYTEA, j BOOLEAN, k TEXT);"
        " INSERT INTO hulls VALUES (1, 100), (2, 7), (NULL, 1), (NULL, 1);"
        " CREATE TABLE berths (visit INT, hull INT);"
        " INSERT INTO berths VALUES (1, 1), (1, 1), (2, 1), (3, 2), (3, NULL)"
    )
    write(tenant, "sales.visits", id=[1, 2, 3])
    link = {"from": "call", "to": "ship", "name": "ship", "reverse": "calls", "cardinality": "many-to-one"}
    link["through"] = {"table": "crm.public.berths", "from": "visit", "to": "hull"}
    model = {"types": {"ship": kind("crm.public.hulls", "tons", *"abcdefghijk"), "call": kind("sales.visits")}}
    ok(apply(owner, model | {"links": [link]}))
    helper, heavy = agent(tenant), {"type": "ship", "where": where("tons", "gt", 50)}
    tenant.grant(helper, "TABLE_READ_DATA", {"connection": "crm"})

    def tons():
        return aggregate(helper, "call", metrics=metric("sum", "ship.tons"))

    assert (keys(helper, "ship"), ok(tons())["rows"]) == ([1, 2, None, None], [[107]])
    origin.sql("INSERT INTO berths VALUES (3, 1)")
    assert complaint(tons()).startswith("The link call.ship is many-to-one")
    origin.sql("DELETE FROM berths WHERE visit = 3 AND hull = 1; INSERT INTO hulls VALUES (2, 8)")
    assert (complaint(tons()), complaint(aggregate(helper, "ship")), keys(helper, heavy)) == (SHIP_KEY, SHIP_KEY, [1])

    origin.sql(
        "DELETE FROM hulls WHERE tons = 8; ALTER TABLE hulls ALTER tons TYPE NUMERIC(9, 1);"
        " UPDATE hulls SET tons = 7.4 WHERE id = 2"
    )
    assert complaint(tons()) == "Some data of ship has changed its type since the ontology was applied"
    ok(apply(owner, model | {"links": [link]}))
    assert ok(tons())["rows"] == [["107.4"]]
