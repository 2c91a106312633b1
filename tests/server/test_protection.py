"""Protection fails closed when a table is made again, swapped or relabelled, or what a policy names is deleted."""

import json

import pyarrow as pa
import pytest
from harness.api import BAD_REQUEST, CONFLICT, FORBIDDEN, NO_TABLE, NOT_EMPTY, eventually, message, ok, refusal
from harness.background import await_jobs
from harness.facts import describe, label
from harness.policies import (
    BY_REGION,
    NAME,
    alphanum,
    analyst,
    batch,
    builds,
    customer,
    customers,
    ids_of,
    set_policy,
)
from harness.tenant import id_of, on_table
from pyiceberg.types import StringType

PII = {"on": {}, "tag": "pii", "name": "pii", "except_roles": ["admin"], "masks": [{"action": "mask-alphanum"}]}
COLUMNS = [{"id": n, "name": name, "type": "string", "required": False} for n, name in ((1, "region"), (2, "email"))]
MASKED = [(1, alphanum(customer(1)[2])), (3, alphanum(customer(3)[2]))]


@pytest.fixture
def reader(tenant, owner):
    """Of Europe, where the table has a row filter and a tagged, masked column."""
    customers(tenant, 1, 2)
    set_policy(tenant, BY_REGION, name="regions")
    ok(label(owner, NAME, column="email", tags=["pii", "contact"]))
    ok(owner.api("POST", "/policies", PII))
    return analyst(tenant, "EU")


def make(owner, name=NAME, **renamed):
    """With its columns in another order, so that their field ids differ."""
    rows = batch(1, 2, 3).select(["id", "email", "born", "region"]).rename_columns(renamed)
    owner.catalog().create_table(name, rows.schema).append(rows)


def seen(principal, column="email"):
    rows = principal.catalog().load_table(NAME).scan().to_arrow().sort_by("id")
    return list(zip(rows["id"].to_pylist(), rows[column].to_pylist(), strict=True))


def policies(owner):
    return ok(owner.api("GET", "/policies"))["policies"]


def tags(owner, column="email"):
    return next(each["tags"] for each in ok(describe(owner, NAME, "/columns"))["columns"] if each["name"] == column)


def test_a_table_that_is_dropped_and_made_again_takes_over_its_policies_but_no_grant(tenant, owner, reader):
    grantee, old = tenant.holder_of("TABLE_READ_DATA", on=on_table(NAME)), id_of(ok(owner.load(NAME)))
    make(owner, "sales.source")
    owner.sql(f"DROP TABLE {NAME}")
    made = owner.run(f"CREATE TABLE {NAME} AS SELECT * FROM sales.source")
    assert [commit["type"] for commit in made.answer["commits"]] == ["table.created"]
    assert seen(reader) == MASKED
    assert reader.sql(f"SELECT id, email FROM {NAME} ORDER BY id") == [[str(n), email] for n, email in MASKED]
    assert seen(owner) == [(n, customer(n)[2]) for n in (1, 2, 3)]
    assert ids_of(reader, "sales.source") == [1, 2, 3]
    assert refusal(grantee.load(NAME)) == NO_TABLE

    assert tags(owner) == ["pii"]
    listed = {(each["name"], each["in_trash"], each["inherited_from"]) for each in policies(owner)}
    assert listed == {("pii", False, None), (None, True, None), ("regions", False, old)}
    [entry] = tenant.ledger(type="table.protection-inherited")
    inherited = {"policies": ["regions"], "tags": [{"column": "email", "tag": "pii"}]}
    assert entry["detail"] == {"from": old, **inherited, "shut": False}
    assert [each["object_id"] for each in ok(owner.api("GET", "/grants"))["grants"] if each["in_trash"]] == [old]
    assert f"{NAME} (in the trash)" in tenant.carbon("grant", "list")
    assert all(f"{NAME} ({mark})" in tenant.carbon("policy", "list") for mark in ("in the trash", "inherited"))


def test_swapping_names_leaves_both_tables_closed_and_adds_no_policy_twice(owner, reader):
    make(owner, "sales.next")
    for _ in range(3):
        for source, target in ((NAME, "sales.parked"), ("sales.next", NAME), ("sales.parked", "sales.next")):
            ok(owner.rename(source, target))
    assert seen(reader) == MASKED
    assert ids_of(reader, "sales.next") == [1]
    assert len(policies(owner)) == 3
    ok(owner.api("PATCH", "/policies/regions", {"row_filter": "id = 2"}))
    assert ids_of(reader) == [2]
    for source, target in ((NAME, "sales.parked"), ("sales.next", NAME), ("sales.parked", "sales.next")):
        ok(owner.rename(source, target))
    assert ids_of(reader) == [2]


@pytest.mark.only_on("sqlite")
def test_what_an_access_manager_changes_holds_through_the_rebuilds_that_follow(tenant, owner, reader):
    def rebuild():
        make(owner, "sales.tmp")
        ok(owner.rename(NAME, "sales.backup"))
        ok(owner.rename("sales.tmp", NAME))
        ok(owner.drop("sales.backup"))

    set_policy(tenant, "id < 3", name="few")
    rebuild()
    assert seen(reader) == MASKED[:1]
    ok(owner.api("PATCH", "/policies/regions", {"row_filter": "region = 'US' OR id = 3"}))
    ok(owner.api("DELETE", "/policies/few"))
    ok(label(owner, NAME, column="email", remove_tags=["pii"]))
    for _ in range(2):
        rebuild()
        assert seen(reader) == [(n, customer(n)[2]) for n in (2, 3)]


@pytest.mark.only_on("sqlite")
def test_a_policy_gets_its_name_back_when_its_table_is_undropped(owner, reader):
    first = id_of(ok(owner.load(NAME)))
    ok(owner.drop(NAME))
    make(owner)
    ok(owner.drop(NAME))
    ok(owner.api("POST", f"/tables/{first}/undrop", {}))
    assert ok(owner.api("GET", "/policies/regions"))["object_id"] == first
    assert ids_of(reader) == [1]


@pytest.mark.only_on("sqlite")
@pytest.mark.parametrize("way", ["new namespace", "view between", "undrop", "register", "overwrite"])
def test_every_way_to_the_name_leads_under_its_policies(tenant, owner, reader, way):
    ok(owner.create_namespace("side"))
    make(owner, "side.other", email="EMAIL")
    other = ok(owner.load("side.other"))
    if way == "overwrite":
        location = owner.metadata(NAME)["location"]
        copy = other["metadata"] | {"location": location, "snapshots": [], "refs": {}, "snapshot-log": []}
        del copy["current-snapshot-id"]
        file = f"{location}/metadata/other.metadata.json"
        tenant.server.path_of(file).write_text(json.dumps(copy | {"metadata-log": []}))
        ok(owner.register(NAME, file, overwrite=True))
        table = owner.catalog().load_table(NAME)
        table.append(owner.catalog().load_table("side.other").scan().to_arrow())
    else:
        ok(owner.drop(NAME))
    if way == "new namespace":
        ok(owner.rest("DELETE", "/namespaces/sales"))
        ok(owner.create_namespace("sales"))
    if way == "view between":
        ok(owner.create_view(NAME))
        ok(owner.rest("DELETE", "/namespaces/sales/views/customers"))
    if way in ("undrop", "register"):
        ok(owner.drop("side.other"))
        there = {"namespace": ["sales"], "name": "customers"}
        if way == "undrop":
            ok(owner.api("POST", f"/tables/{id_of(other)}/undrop", there))
        else:
            ok(owner.register(NAME, other["metadata-location"]))
    elif way != "overwrite":
        ok(owner.rename("side.other", NAME))
    assert seen(reader, "EMAIL") == MASKED


def test_a_name_stays_protected_once_its_table_is_gone_for_good(own_server):
    tenant = own_server("--key-seconds", "1").tenant()
    owner, reader = tenant.owner, analyst(tenant, "EU")
    tenant.table(NAME, schema={"type": "struct", "fields": COLUMNS})
    set_policy(tenant, BY_REGION, name="regions")
    ok(label(owner, NAME, column="email", tags=["pii"]))
    ok(owner.api("POST", "/policies", PII))
    tenant.configure(trash_seconds=0)
    ok(owner.drop(NAME))
    eventually(lambda: [each["name"] for each in policies(owner)], equals=["pii"])
    tenant.server.crash_and_restart()
    tenant.table(NAME, schema={"type": "struct", "fields": COLUMNS[::-1]})
    preview = ok(
        owner.api("POST", "/policies/preview", {"on": on_table(NAME), "principal": reader.client_id, "limit": 0})
    )
    assert (preview["policies"], preview["row_filter_text"]) == (["pii", "regions"], "region = 'EU'")
    assert [mask["column"] for mask in preview["masks"]] == ["email"]


@pytest.mark.only_on("sqlite")
def test_the_tag_of_a_dropped_column_passes_to_a_table_that_has_it_and_shuts_no_other(owner, reader):
    owner.catalog().load_table(NAME).update_schema().delete_column("email").commit()
    ok(owner.drop(NAME))
    make(owner)
    assert seen(reader) == MASKED
    owner.catalog().load_table(NAME).update_schema().delete_column("email").commit()
    ok(owner.drop(NAME))
    make(owner, email="note")
    assert ids_of(reader) == [1, 3]


@pytest.mark.only_on("sqlite")
@pytest.mark.parametrize("way", ["dropped", "renamed"])
def test_a_column_that_takes_the_name_of_a_masked_one_is_masked(owner, reader, way):
    table = owner.catalog().load_table(NAME)
    update = table.update_schema()
    (update.delete_column("email") if way == "dropped" else update.rename_column("email", "old")).commit()
    table.update_schema().add_column("next", StringType()).add_column("note", StringType()).commit()
    table.update_schema().rename_column("next", "email").commit()
    table.overwrite(batch(1, 2, 3))
    assert (seen(reader), tags(owner, "note")) == (MASKED, [])
    ok(label(owner, NAME, column="email", remove_tags=["pii"]))
    table.update_schema().delete_column("note").commit()
    assert seen(reader) == [(n, customer(n)[2]) for n in (1, 3)]


@pytest.mark.parametrize("renamed", [{"email": "mail"}, {"region": "area"}])
def test_a_table_that_lacks_a_column_is_shut_until_an_access_manager_decides(tenant, owner, reader, renamed):
    [(old, new)] = renamed.items()
    ok(owner.drop(NAME))
    make(owner, **renamed)
    refused = reader.load(NAME)
    assert refusal(refused) == FORBIDDEN
    assert "shut until an access manager" in message(refused)
    assert message(refused).endswith(old)
    assert len(seen(owner, "born")) == 3
    [shut] = (each for each in policies(owner) if each["misfit"])
    assert tenant.ledger(type="table.protection-inherited")[0]["detail"]["shut"]

    path = f"/policies/{shut['id']}"
    assert refusal(owner.api("PATCH", path, {"max_staleness_seconds": 5})) == BAD_REQUEST
    masks, row_filter = [{"column": new, "action": "mask-alphanum"}], "area = attribute('region')"
    ok(owner.api("PATCH", path, {"masks": masks} if old == "email" else {"row_filter": row_filter}))
    assert seen(reader, renamed.get("email", "email")) == MASKED


@pytest.mark.only_on("sqlite")
def test_a_shut_table_passes_its_policies_on_to_one_that_has_the_columns(owner, reader):
    for renamed in ({"email": "mail", "region": "area"}, {}):
        ok(owner.drop(NAME))
        make(owner, **renamed)
    assert seen(reader) == MASKED


@pytest.mark.only_on("sqlite")
def test_a_name_is_free_once_an_access_manager_has_lifted_its_policies(owner, reader):
    ok(owner.drop(NAME))
    for name in ("regions", "pii"):
        ok(owner.api("DELETE", f"/policies/{name}"))
    make(owner)
    assert (ids_of(reader), tags(owner), policies(owner)) == ([1, 2, 3], [], [])


@pytest.mark.only_on("sqlite")
def test_a_creator_whom_the_name_restricts_gets_the_table_and_no_key(tenant, owner, reader):
    editor = tenant.principal(roles=["editor"], attributes={"region": "EU"})
    ok(owner.drop(NAME))
    assert "s3.access-key-id" not in ok(editor.create(NAME))["config"]
    assert "s3.access-key-id" in ok(editor.create("sales.other"))["config"]


def test_nothing_that_a_policy_names_can_be_deleted(tenant, owner):
    customers(tenant, 1, 2)
    ok(owner.create_namespace("empty"))
    for kind, name in (("groups", "contractors"), ("groups", "spare"), ("roles", "stewards"), ("roles", "spare")):
        ok(owner.api("POST", f"/{kind}", {"name": name}))
    contractor = tenant.principal(roles=["reader"], groups=["contractors"])
    set_policy(tenant, "NOT is_member('contractors') OR id = 1", name="inside", except_roles=["admin", "stewards"])
    ok(owner.api("POST", "/policies", PII | {"on": {"namespace": ["empty"]}}))

    def deletions():
        named = (owner.api("DELETE", path) for path in ("/groups/contractors", "/roles/stewards"))
        return [*named, owner.rest("DELETE", "/namespaces/empty")]

    for refused, policy in zip(deletions(), ("inside", "inside", "pii"), strict=True):
        assert (refusal(refused), f"the policy {policy}" in message(refused)) == (NOT_EMPTY, True)
    assert ids_of(contractor) == [1]
    for path in ("/groups/spare", "/roles/spare", "/policies/inside", "/policies/pii"):
        ok(owner.api("DELETE", path))
    assert [answer.status_code for answer in deletions()] == [204] * 3


@pytest.mark.only_on("sqlite")
def test_a_stored_policy_whose_group_is_gone_refuses_its_readers(own_server):
    tenant = own_server().tenant()
    customers(tenant, 1, 2)
    ok(tenant.owner.api("POST", "/groups", {"name": "contractors"}))
    set_policy(tenant, "NOT is_member('contractors')")
    reader = tenant.principal(roles=["reader"])
    tenant.server.sql("DELETE FROM subjects WHERE name = 'contractors'")
    tenant.server.crash_and_restart()
    assert "names the group contractors, which does not exist" in message(reader.load(NAME))
    assert "contractors" in policies(tenant.owner)[0]["misfit"]
    ok(tenant.owner.api("POST", "/groups", {"name": "contractors"}))
    assert ids_of(reader) == [1, 2]


def test_a_stale_save_of_labels_is_refused_and_an_edit_changes_only_what_it_names(owner, reader):
    for stale in ({}, {"expected": {"tags": ["contact"]}}):
        assert refusal(label(owner, NAME, column="email", tags=["contact", "new"], **stale)) == CONFLICT
    ok(label(owner, NAME, column="email", add_tags=["new", "Contact"], remove_tags=["contact"]))
    assert tags(owner) == ["Contact", "new", "pii"]
    ok(label(owner, NAME, column="email", tags=["new"], expected={"tags": ["pii", "new", "contact"]}))
    assert tags(owner) == ["new"]

    now = {"description": "Theirs", "tier": "gold", "owners": ["ada"]}
    ok(label(owner, NAME, **now))
    for stale in ({"description": ""}, {"tier": "none"}, {"owners": []}):
        refused = label(owner, NAME, description="Mine", expected=stale)
        assert (refusal(refused), next(iter(stale)) in message(refused)) == (CONFLICT, True)
    assert ok(describe(owner, NAME))["description"] == "Theirs"
    assert ok(label(owner, NAME, description="Mine", expected=now)) == now | {"description": "Mine", "tags": []}


@pytest.mark.only_on("sqlite")
def test_a_paused_catalog_builds_no_projection(own_server):
    server = own_server()
    tenant = server.tenant()
    tenant.owner.catalog().create_table(NAME, pa.schema({"id": pa.int64()})).append(pa.table({"id": [1, 2]}))
    reader, before = tenant.principal(roles=["reader"]), server.files("s3://lakehouse")
    server.configure(paused=True)
    set_policy(tenant, "id = 1")
    assert "until `carbon resume`" in message(reader.load(NAME))
    for _ in range(2):  # a poll only hands a build to another thread
        await_jobs(server, "projection")
    assert (server.files("s3://lakehouse"), builds(tenant)) == (before, [])
    server.configure(paused=False)
    assert ids_of(reader) == [1]
