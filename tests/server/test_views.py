"""Views: versions, dialects, and the names that they share with tables."""

import gzip
import json

from harness.api import BAD_REQUEST, CONFLICT, EXISTS, FORBIDDEN, NO_TABLE, NO_VIEW, VEND, message, ok, refusal
from harness.payloads import set_properties, updates, view_version
from harness.tenant import id_of, on_table, table_path

RECENT = table_path("sales.recent", "views")


def replace(**sql_by_dialect):
    return updates(
        {"action": "add-view-version", "view-version": view_version(**sql_by_dialect)},
        {"action": "set-current-view-version", "view-version-id": -1},
    )


def test_a_view_keeps_its_history_and_its_dialects(tenant, owner):
    ok(owner.create_view("sales.recent"))
    ok(owner.rest("POST", RECENT, replace(spark="SELECT 2", trino="SELECT 2")))
    assert refusal(owner.rest("POST", RECENT, replace(spark="SELECT 3"))) == BAD_REQUEST
    assert refusal(owner.rest("POST", RECENT, replace(spark="a", trino="b", Trino="c"))) == (
        400,
        "IllegalArgumentException",
    )
    ok(owner.rest("POST", RECENT, set_properties({"replace.drop-dialect.allowed": "true"})))
    ok(owner.rest("POST", RECENT, replace(spark="SELECT 1")))

    loaded = ok(owner.rest("GET", RECENT, headers=VEND))
    metadata = loaded["metadata"]
    assert [entry["version-id"] for entry in metadata["version-log"]] == [1, 2, 1]
    assert [len(version["representations"]) for version in metadata["versions"]] == [1, 2]
    assert loaded["config"] == {"carbon.table-id": id_of(loaded)}
    assert json.loads(gzip.decompress(tenant.server.path_of(loaded["metadata-location"]).read_bytes())) == metadata
    assert len(tenant.ledger(type="view.committed", object_id=id_of(loaded))) == 3


def test_a_replace_of_another_view_of_that_name_is_refused(owner):
    uuid = ok(owner.create_view("sales.recent"))["metadata"]["view-uuid"]
    commit = {**replace(spark="SELECT 2"), "requirements": [{"type": "assert-view-uuid", "uuid": uuid}]}
    ok(owner.rest("POST", RECENT, commit))
    ok(owner.rest("DELETE", RECENT))
    ok(owner.create_view("sales.recent"))
    assert refusal(owner.rest("POST", RECENT, commit)) == CONFLICT


def test_tables_and_views_share_names_and_nothing_else(tenant, owner):
    tenant.table()
    ok(owner.create_view("sales.recent"))
    assert (owner.names_in("sales"), owner.names_in("sales", "views")) == (["orders"], ["recent"])
    for response, text in [
        (owner.create("sales.recent"), "View with same name already exists: sales.recent"),
        (owner.create_view("sales.orders"), "Table with same name already exists: sales.orders"),
        (owner.create_view("sales.recent"), "View already exists: sales.recent"),
        (
            owner.rename("sales.orders", "sales.recent"),
            "Cannot rename sales.orders to sales.recent. View already exists",
        ),
    ]:
        assert (refusal(response), message(response)) == (EXISTS, text)
    assert refusal(owner.load("sales.recent")) == refusal(owner.drop("sales.recent")) == NO_TABLE
    assert refusal(owner.rename("sales.orders", "sales.x", "views")) == NO_VIEW
    ok(owner.rename("sales.recent", "sales.old", "views"))
    assert owner.rest("HEAD", RECENT).status_code == 404


def test_table_privileges_cover_views(tenant, owner):
    ok(owner.create_view("sales.recent"))
    who = tenant.principal()
    assert refusal(who.rest("GET", RECENT)) == NO_VIEW
    tenant.grant(who, "TABLE_READ_PROPERTIES", on_table("sales.recent"))
    assert who.names_in("sales", "views") == ["recent"]
    assert refusal(who.rest("POST", RECENT, replace(spark="SELECT 2"))) == FORBIDDEN
    tenant.grant(who, "TABLE_WRITE_PROPERTIES", on_table("sales.recent"))
    ok(who.rest("POST", RECENT, replace(spark="SELECT 2")))
    assert refusal(who.rest("DELETE", RECENT)) == refusal(who.create_view("sales.new")) == FORBIDDEN
