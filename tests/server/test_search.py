"""Descriptions, owners and tags, and finding things by them."""

import random

import pytest
from harness.api import BAD_REQUEST, FORBIDDEN, NO_NAMESPACE, NO_TABLE, TOO_LARGE, message, ok, refusal
from harness.facts import describe, found, label, search
from harness.payloads import set_properties
from harness.tenant import on_table
from pyiceberg.types import StringType

SALES = {"namespace": ["sales"]}


def with_columns(*names, doc=None):
    fields = [
        {"id": at + 1, "name": name, "type": "long", "required": False, "doc": doc} for at, name in enumerate(names)
    ]
    return {"schema": {"type": "struct", "fields": fields}}


def test_labels_follow_a_table_and_its_columns_through_renames_and_the_trash(tenant, owner):
    table = tenant.table_with_rows()
    ok(label(owner, description="All\r\norders <b>", tags=["PII", " pii ", "finance"], owners=["ada"]))
    ok(label(owner, add_tags=["core"], remove_tags=["FINANCE"], add_owners=["team-x"]))
    ok(label(owner, column="ID", description="The key", tags=["key"]))
    with table.update_schema() as update:
        update.rename_column("id", "number")
    ok(owner.rename("sales.orders", "sales.purchases"))
    table_id = ok(describe(owner, "sales.purchases"))["id"]
    ok(owner.drop("sales.purchases"))
    back = ok(owner.api("POST", f"/tables/{table_id}/undrop"))

    assert (back["description"], back["tags"], back["owners"]) == (
        "All\r\norders <b>",
        ["core", "PII"],
        ["ada", "team-x"],
    )
    [column] = ok(describe(owner, "sales.purchases", "/columns"))["columns"]
    assert (column["name"], column["description"], column["tags"]) == ("number", "The key", ["key"])
    ok(label(owner, "sales.purchases", add_tags=["core"]))
    assert len(tenant.ledger(type="table.labelled")) == 3
    tenant.table()
    assert ok(describe(owner))["tags"] == []


def test_labelling_needs_the_privilege_that_sets_properties(tenant, owner):
    tenant.table()
    reader, editor = tenant.principal(roles=["reader"]), tenant.holder_of("TABLE_WRITE_PROPERTIES")
    assert refusal(label(reader, tags=["a"])) == refusal(label(editor, SALES, tags=["a"])) == FORBIDDEN
    assert refusal(label(tenant.principal(), tags=["a"])) == NO_TABLE
    ok(label(editor, tags=["a"]))
    ok(label(tenant.holder_of("NAMESPACE_CREATE"), SALES, description="Selling"))
    assert ok(reader.api("GET", "/facts", params={"namespace": "sales"}))["description"] == "Selling"


@pytest.mark.only_on("sqlite")
def test_a_bad_label_is_told_what_is_wrong_and_changes_nothing(tenant, owner):
    tenant.table()
    for on, fields, cause in [
        ("sales.orders", {"tag": ["a"]}, 'did you mean "tags"'),
        ("sales.orders", {"description": "x", "tags": ["a\nb"]}, "control"),
        ("sales.orders", {"tags": [""]}, "empty"),
        ("sales.orders", {"tier": "platinum"}, "platinum"),
        ("sales.orders", {"column": "idd", "tags": ["a"]}, 'did you mean "id"'),
        ("sales.orders", {"column": "id", "owners": ["a"]}, "owners"),
        (SALES, {"tier": "gold"}, "Only a table"),
        ({}, {"tags": ["a"]}, "Name a namespace"),
    ]:
        answer = label(owner, on, **fields)
        assert (refusal(answer), cause in message(answer)) == (BAD_REQUEST, True), message(answer)
    assert refusal(label(owner, description="x" * 20_000)) == TOO_LARGE
    assert tenant.ledger()[-1]["type"] == "table.created"


@pytest.mark.only_on("sqlite")
def test_results_are_ranked_by_where_the_words_are(tenant, owner):
    ranked = [
        "customer",
        "customer_notes",
        "a_customer_b",
        "customers",
        "tagged",
        "with_column",
        "commented",
        "documented",
    ]
    for name in sorted(ranked[:5] + ranked[6:7]):
        tenant.table(f"sales.{name}")
    tenant.table("sales.with_column", **with_columns("customerId"))
    tenant.table("sales.documented", **with_columns("x", doc="Which customer"))
    ok(label(owner, "sales.tagged", tags=["customer"]))
    ok(owner.commit("sales.commented", set_properties({"comment": "One row a customer."})))

    assert found(owner, "customer") == [f"sales.{name}" for name in ranked]
    assert found(owner, "SALES.cust not") == ["sales.customer_notes"]
    assert found(owner, "customerid") == found(owner, "id customer wi") == ["sales.with_column"]
    assert found(owner, "ustomer") == found(owner, "customer absent") == []
    page = search(owner, "customer", limit=5)
    assert (page["has_more"], page["results"][4]["matched"]) == (True, ["tag"])
    assert refusal(owner.api("GET", "/search", params={"q": "%*"})) == BAD_REQUEST


@pytest.mark.only_on("sqlite")
def test_search_is_blind_to_case_and_accents(tenant, owner):
    spellings = {
        "Café": "CAFE",
        "cre\u0300me": "crème",
        "Straße": "strasse",
        "Łódź_Øst": "lodz ost",
        "ΟΔΌΣ": "οδος",
        "客户订单": "订单",
        "İzmir": "izm",
    }
    for name in spellings:
        tenant.table(("sales", name))
    for name, typed in spellings.items():
        assert found(owner, typed) == found(owner, name) == [f"sales.{name}"]


@pytest.mark.only_on("sqlite")
def test_filters_are_exact(tenant, owner):
    ok(owner.create_namespace("hr"))
    for name, labels in {
        "sales.a": {"tags": ["PII"], "tier": "gold"},
        "sales.b": {"tags": ["pii-free"]},
        "hr.c": {"owners": ["Zoë"]},
    }.items():
        tenant.table(name)
        ok(label(owner, name, **labels))
    ok(label(owner, "hr.c", column="id", tags=["pii"]))
    assert (found(owner, tag="pii"), found(owner, "pii")) == (["sales.a", "hr.c"], ["sales.a", "sales.b", "hr.c"])
    assert found(owner, tag="pii", owner="zoe") == found(owner, "id", namespace="hr") == ["hr.c"]
    [gold] = search(owner, tier="Gold")["results"]
    assert (gold["name"], gold["tier"]["verified"]) == ("a", False)


def test_a_search_on_any_replica_has_every_change_before_it(postgres, start_replicas):
    a, b = start_replicas(postgres)
    a.set_defaults()
    tenant = a.tenant()
    owner, searcher = tenant.owner, tenant.owner.via(b.url)
    assert (found(searcher, "sal"), found(searcher, "orders")) == (["sales"], [])
    table = tenant.table_with_rows()
    ok(owner.create("sales.orders_staged", staged=True))
    assert found(searcher, "orders") == ["sales.orders"]
    with table.update_schema() as update:
        update.add_column("city", StringType())
    ok(label(owner, column="city", tags=["place"]))
    assert found(searcher, "city place") == ["sales.orders"]
    with table.update_schema() as update:
        update.delete_column("city")
    ok(owner.create_namespace("hr"))
    ok(label(owner, {"namespace": ["hr"]}, description="People"))
    ok(owner.rename("sales.orders", "hr.people"))
    assert [found(searcher, text) for text in ("place", "orders", "people")] == [[], [], ["hr.people", "hr"]]
    ok(owner.drop("hr.people"))
    ok(owner.rest("DELETE", "/namespaces/hr"))
    assert found(searcher, "people") == []


@pytest.mark.only_on("sqlite")
@pytest.mark.parametrize("count", [40, 2100])
def test_hidden_tables_change_nothing_in_an_answer_and_the_best_come_first(tenant, owner, count):
    """Beyond 2,000 visible tables the search takes another way."""
    chance, words = random.Random(count), ["order", "orders", "ordinal", "item", "items", "id", "city", "rare"]
    ok(owner.create_namespace("hr"))
    reader = tenant.holder_of("TABLE_READ_PROPERTIES", on=SALES)

    def fill(space, tables):
        for number in range(tables):
            name, *columns = (
                "_".join(chance.choices(words, [9] * 7 + [0.1], k=chance.randint(1, 2))) for _ in range(3)
            )
            ok(owner.create(f"{space}.{name}_{number}", headers=None, **with_columns(*set(columns))))

    fill("sales", count)
    queries = [
        " ".join(word[: chance.randint(1, 7)] for word in chance.sample(words, chance.randint(1, 3))) for _ in range(40)
    ]
    before = [search(reader, text, limit=7) for text in queries]
    fill("hr", 300)
    assert [search(reader, text, limit=7) for text in queries] == before
    assert sum(answer["has_more"] for answer in before) > 10
    for text, answer in zip(queries, before, strict=True):
        assert search(owner, text, namespace="sales", limit=1000)["results"][:7] == answer["results"]
    assert found(reader, "hr") == []
    assert refusal(reader.api("GET", "/search", params={"q": "id", "namespace": "hr"})) == NO_NAMESPACE


@pytest.mark.only_on("sqlite")
def test_a_grant_on_one_table_finds_it_and_its_namespace_only(tenant, owner):
    for name in ("sales.sales_open", "sales.sales_secret"):
        tenant.table(name)
    reader = tenant.principal()
    grant = tenant.grant(reader, "TABLE_READ_PROPERTIES", on_table("sales.sales_open"))
    assert found(reader, "sales") == ["sales", "sales.sales_open"]
    tenant.revoke(grant)
    assert found(reader, "sales") == found(tenant.server.tenant().owner, "open") == []


@pytest.mark.only_on("sqlite")
def test_the_commands(tenant):
    tenant.table()
    tenant.carbon("label", "sales.orders", "--description", "Käufe\nin full", "--tag", "core", "--tier", "Silver")
    tenant.carbon("label", "sales.orders", "--column", "id", "--tag", "key")
    [_, line] = tenant.carbon("search", "kaufe", "ord", "--tag", "key").splitlines()
    assert line.split() == ["sales.orders", "table", "silver,", "unverified", "description,", "name", "core", "Käufe"]
    assert tenant.carbon("search", "absent") == "Nothing matches\n"


def test_a_query_with_humps_finds_a_name_with_underscores(tenant, owner):
    for name in ("customer_id", "postgresql"):
        tenant.table(f"sales.{name}")
    assert (found(owner, "customerId"), found(owner, "PostgreSql")) == (["sales.customer_id"], ["sales.postgresql"])
