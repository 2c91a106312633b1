"""Documents as governed objects, their versions and their files; and alerts."""

import pytest
import yaml
from harness.api import eventually, message, ok
from harness.background import restart
from harness.documents import Document, cells
from harness.tenant import id_of, rows

ONE = cells(one="SELECT 1")


def names_for(principal, **query):
    return [each["name"] for each in ok(principal.api("GET", "/documents", params=query))["documents"]]


def found_by(principal, words):
    return [each["name"] for each in ok(principal.api("GET", "/search", params={"q": words}))["results"]]


def test_a_document_is_its_authors_until_it_is_shared(tenant, owner):
    author, reader, editor = tenant.principal(), tenant.principal(roles=["reader"]), tenant.principal()
    document = Document(author, ONE, "Weekly margins", description="For the board")
    assert [names_for(each) for each in (author, owner, reader)] == [["Weekly margins"], ["Weekly margins"], []]
    assert (reader.api("GET", document.path).status_code, document.ask("one", reader).status_code) == (404, 404)
    assert (found_by(reader, "board"), found_by(author, "board")) == ([], ["Weekly margins"])

    (grant,) = document.share(reader)
    document.share(editor, privilege="DOCUMENT_WRITE")
    assert (document.rows("one", reader), found_by(reader, "margin")) == ([["1"]], ["Weekly margins"])
    assert [document.save(1, [], each).status_code for each in (reader, editor)] == [403, 200]
    body = {"principal": reader.client_id, "privilege": "DOCUMENT_WRITE", "on": {"document": document.id}}
    assert editor.api("POST", "/grants", body).status_code == 403
    assert owner.api("POST", "/grants", body | {"on": {}}).status_code == 400
    assert owner.api("POST", "/grants", body | {"privilege": "TABLE_READ_DATA"}).status_code == 400
    tenant.revoke(grant)
    assert document.ask("one", reader).status_code == 404
    assert tenant.principal(kind="agent").api("GET", "/documents").status_code == 403
    types = [entry["type"] for entry in tenant.ledger(object_id=document.id) if entry["type"].startswith("document")]
    assert types == ["document.created", "document.saved"]


def test_readers_get_what_is_published_and_an_old_version_can_come_back(tenant, owner):
    reader = tenant.principal()
    document = Document(owner, ONE)
    document.share(reader)
    Document(owner, ONE, "Other", description="Soon", publish=False).share(reader)
    ok(document.save(1, cells(one="SELECT 2", note={"markdown": "Secret plans"}), description="Soon"))
    assert (document.rows("one", reader), found_by(reader, "soon")) == ([["1"]], [])
    assert document.run("one", draft=True).wait().rows() == [["2"]]
    for path in ("?draft=true", "?version=2", "/file?version=2", "/versions", "/differences?from=1&to=2"):
        assert reader.api("GET", document.path + path).status_code in (403, 410)
    assert document.ask("one", reader, version=2).status_code == 410

    ok(owner.api("POST", document.path + "/publish", {"version": 2}))
    assert document.rows("one", reader) == [["2"]]
    differences = ok(owner.api("GET", document.path + "/differences?from=1&to=2"))["differences"]
    assert [(d["cell"], d["change"]) for d in differences] == [(None, "changed"), ("one", "changed"), ("note", "added")]
    restored = ok(owner.api("POST", document.path + "/restore", {"version": 1}))
    assert (restored["version"], restored["published_version"], restored["cells"]) == (3, 2, ONE)


def test_two_editors_changes_are_merged_or_refused_and_never_lost(owner):
    document = Document(owner, cells(a="SELECT 1", b="SELECT 2", c="SELECT 3"))
    ok(document.save(1, cells(a="SELECT 10", new="SELECT 4", b="SELECT 2", c="SELECT 3")))
    mine = cells(a={"sql": "SELECT 1", "title": "First"}, b="SELECT 20", last="SELECT 5")
    assert document.save(1, mine).status_code == 409
    both = cells(a={"sql": "SELECT 10", "title": "First"}, new="SELECT 4", b="SELECT 20", last="SELECT 5")
    assert ok(document.save(1, mine, merge=True))["cells"] == both
    for clashing, cell in (
        (cells(a="SELECT 11", b="SELECT 2", c="SELECT 3"), "a"),
        (cells(a="SELECT 1", b="SELECT 2", c="SELECT 30"), "c"),
    ):
        assert f"has changed the cell {cell} meanwhile" in message(document.save(1, clashing, merge=True))
    assert document.draft()["cells"] == both
    overruled = ok(document.save(1, cells(a="SELECT 11", b="SELECT 2", c="SELECT 3"), merge=True, overrule=True))
    assert overruled["cells"] == [both[0] | {"sql": "SELECT 11"}, *both[1:]]


def test_a_dropped_document_frees_its_name_and_comes_back_with_its_grants(own_server):
    server = own_server()
    tenant = server.tenant()
    owner, reader = tenant.owner, tenant.principal()
    document = Document(owner, ONE)
    document.share(reader)
    ok(owner.api("DELETE", document.path))
    assert (names_for(reader), names_for(reader, trash=True), found_by(owner, "report")) == ([], [], [])
    assert document.ask("one", reader).status_code == 404
    second = Document(owner, ONE)
    restart(server)
    assert owner.api("POST", document.path + "/undrop", {}).status_code == 409
    ok(owner.api("POST", document.path + "/undrop", {"name": "Old"}))
    assert (names_for(reader), document.rows("one", reader)) == (["Old"], [["1"]])

    tenant.configure(trash_seconds=0)
    ok(owner.api("DELETE", second.path))
    eventually(lambda: names_for(owner, trash=True), equals=[])
    assert len(server.sql("SELECT * FROM document_versions")) == 1


def test_lineage_leads_from_a_table_to_the_documents_that_the_caller_may_open(tenant, owner):
    path = f"/tables/{id_of(tenant.table())}/lineage?direction=downstream"
    reader = tenant.principal(roles=["reader"])
    document = Document(owner, cells(a="SELECT * FROM Orders"), namespace=["sales"])
    Document(owner, cells(orders="SELECT 1", b="SELECT * FROM orders"), "Other", namespace=["sales"])
    assert [node["name"] for node in ok(reader.api("GET", path))["nodes"]] == ["orders"]
    document.share(reader)
    for each in (owner, reader):
        assert [(node["kind"], node["name"]) for node in ok(each.api("GET", path))["nodes"][1:]] == [
            ("document", "Report")
        ]


@pytest.mark.parametrize(
    "text",
    [
        "123",
        "true",
        "null",
        "~",
        "a: b # c",
        "x\n  y\n\n\tz",
        "x \ny",
        "é\u2028😀",
        "\x01",
        "'\"",
        "- a",
        "1e3",
        "a\r\nb",
        "",
    ],
)
def test_a_file_gives_back_the_same_document(owner, text):
    given = {"input": {"type": "text", "default": text}, "title": text}
    document = Document(
        owner, cells(note={"markdown": text}, word=given, n={"input": {"type": "number", "default": 0.1}})
    )
    file = ok(owner.api("GET", document.path + "/file"))["yaml"]
    assert ok(owner.api("POST", "/document-files", {"yaml": file}))["differences"] == []
    assert document.draft()["version"] == 1


def test_the_command_keeps_a_document_in_a_file(tenant, owner, tmp_path):
    file = tmp_path / "report.yaml"
    file.write_text(
        "name: Report\ncells:\n  - {name: n, input: {type: number}}\n  - name: twice\n    sql: SELECT 2 * :n AS x\n"
    )
    assert "is new; that was a dry run" in tenant.carbon("document", "apply", str(file), "--dry-run")
    assert names_for(owner) == []
    tenant.carbon("document", "apply", str(file))
    assert "42" in tenant.carbon("document", "run", "Report", "twice", "--input", "n=21")
    assert yaml.safe_load(tenant.carbon("document", "export", "Report")) == yaml.safe_load(file.read_text())
    file.write_text(file.read_text().replace("2 *", "3 *"))
    assert "+ sql: SELECT 3" in tenant.carbon("document", "apply", str(file))
    assert "- sql: SELECT 2" in tenant.carbon("document", "diff", "Report", "1", "2")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("name: a\nname: b", "f.yaml:2: This is not YAML: the key name is there twice"),
        ("name: a\ncels: []", 'did you mean "cells"'),
        ("name: a\ncells: [{name: x}]", "The cell x: It must have one of"),
        ("name: a\ncells: [{name: x, sql: a}, {name: X, sql: b}]", "Two cells have the name X"),
        ("name: a\ncells: [{name: x, sql: a, show: {as: bar, filters: y}}]", "no input"),
        ("a: &a [*a, *a]", "too large"),
    ],
)
def test_a_mistake_in_a_file_is_named(owner, text, words):
    assert words in message(owner.api("POST", "/document-files", {"yaml": text, "file": "f.yaml"}))
    assert names_for(owner) == []


def test_an_alert_raises_one_event_for_each_turn_and_runs_only_after_a_change(tenant, owner):
    table = tenant.table_with_rows(ids=[1])
    watcher, other = tenant.principal(), tenant.principal()
    grant = tenant.grant(watcher, "TABLE_READ_DATA")
    rule = {"statement": "SELECT count(*) AS n FROM sales.orders", "condition": "n = 2", "interval_seconds": 1}
    assert watcher.api("POST", "/alerts", {"name": "no", "statement": "DELETE FROM sales.orders"}).status_code == 400
    ok(watcher.api("POST", "/alerts", {"name": "two", **rule}))

    def alert():
        return ok(watcher.api("GET", "/alerts"))["alerts"][0]

    first = eventually(lambda: alert()["checked_at"])
    eventually(lambda: alert()["checked_at"] != first)
    assert len(ok(watcher.api("GET", "/sql/statements"))["statements"]) == 1
    for change, state in ((2, "holding"), (3, "clear"), (None, "failing")):
        table.append(rows(change)) if change else tenant.revoke(grant)
        eventually(lambda: alert()["state"], equals=state)
    types = [entry["type"] for entry in tenant.ledger(object_id="two")]
    assert types == ["alert.created", "alert.started", "alert.stopped", "alert.failed"]
    assert (ok(other.api("GET", "/alerts"))["alerts"], other.api("DELETE", "/alerts/two").status_code) == ([], 404)
    ok(owner.api("DELETE", "/alerts/two"))
