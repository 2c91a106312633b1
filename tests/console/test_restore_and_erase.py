"""Restoring a table, erasing its rows, and compaction."""

import json

from harness.api import eventually, ok
from harness.plans import set_policy
from harness.tenant import id_of, ids_in, on_table, rows
from playwright.sync_api import expect

ORDERS = on_table("sales.orders")
PLANTED = "zq7planted"


def tab_of(tenant, tab):
    return f"t/{tenant.name}/tables/{id_of(ok(tenant.owner.load('sales.orders')))}/{tab}"


def posts_to(console, ending):
    """The bodies of those that the page sends from now on."""
    bodies = []
    console.page.on("request", lambda sent: sent.url.endswith(ending) and bodies.append(sent.post_data_json))
    return bodies


def preview(console, condition):
    console.field("Condition").fill(condition)
    console.button("Preview the erasure").click()


def test_a_writer_restores_a_snapshot_with_its_columns_and_a_reader_cannot(console_of, server, tenant, owner):
    table = tenant.table_with_rows(ids=[1])
    first = table.current_snapshot().snapshot_id
    owner.sql("ALTER TABLE sales.orders CREATE TAG v1")
    owner.sql("ALTER TABLE sales.orders ADD COLUMN note VARCHAR")
    owner.sql("INSERT INTO sales.orders VALUES (2, 'new')")
    second = table.refresh().current_snapshot().snapshot_id

    reader = console_of(server)
    reader.sign_in(tenant.holder_of("TABLE_READ_DATA", on=ORDERS), tab_of(tenant, "history"))
    snapshots = reader.page.get_by_role("list", name="Snapshots")
    expect(snapshots.get_by_role("listitem")).to_contain_text(["main", "tag v1"])
    reader.look("history-reader")
    expect(snapshots).not_to_contain_text("Restore")

    console = console_of(server)
    console.sign_in(tenant.holder_of("TABLE_WRITE_DATA", on=ORDERS), tab_of(tenant, "history"))
    sent = posts_to(console, "/restore")
    console.button(f"Restore the snapshot {first}").click()
    expect(console.button(f"Restore the snapshot {second}")).to_have_count(0)
    expect(console.dialog).to_contain_text("The columns of that time come back too")
    console.look("restore")
    console.button("Restore").dblclick()
    expect(console.button(f"Restore the snapshot {second}")).to_be_visible()
    expect(console.button(f"Restore the snapshot {first}")).to_have_count(0)
    assert sent == [{"snapshot_id": str(first)}]
    assert (ids_in(table.refresh()), table.schema().column_names, len(table.snapshots())) == ([1], ["id"], 2)
    expect(console.main.locator("li[aria-current=true]")).to_contain_text(str(first))
    console.look("history-restored")


def test_a_snapshot_that_has_expired_meanwhile_is_not_restored(console, tenant, owner):
    table = tenant.table_with_rows(ids=[1])
    first = table.current_snapshot().snapshot_id
    table.append(rows(2))
    console.sign_in(owner, tab_of(tenant, "history"))
    console.button(f"Restore the snapshot {first}").click()
    ok(
        owner.commit(
            "sales.orders", {"requirements": [], "updates": [{"action": "remove-snapshots", "snapshot-ids": [first]}]}
        )
    )
    console.button("Restore").click()
    expect(console.main.get_by_role("alert")).to_contain_text("cannot be restored")
    assert ids_in(table.refresh()) == [1, 2]


def test_rows_are_erased_by_the_condition_that_was_previewed(console, tenant, owner):
    owner.sql("CREATE TABLE sales.orders AS SELECT 1 AS id, 'a' AS email")
    owner.sql("ALTER TABLE sales.orders CREATE TAG v1")
    owner.sql(f"INSERT INTO sales.orders VALUES (2, '{PLANTED}'), (3, 'b')")
    owner.sql("INSERT INTO sales.orders VALUES (4, 'c')")
    table, where = owner.catalog().load_table("sales.orders"), f"email = '{PLANTED}'"
    history = {each.snapshot_id for each in table.snapshots()}
    console.sign_in(owner, tab_of(tenant, "health"))
    sent, addresses = posts_to(console, "/erase"), []
    console.page.on("request", lambda request: addresses.append(request.url))

    preview(console, "id > 1")
    expect(console.main).to_contain_text("it would erase 3 rows")
    expect(console.button("Erase these rows")).to_be_visible()
    console.field("Condition").fill(where)
    expect(console.button("Erase these rows")).to_have_count(0)
    console.button("Preview the erasure").dblclick()
    expect(console.main).to_contain_text("it would erase 1 row.")
    expect(console.rows("Not reached")).to_contain_text(["Tag v1", "Backups"])
    console.button("Erase these rows").scroll_into_view_if_needed()
    console.look("erasure-preview")
    assert (ids_in(table.refresh()), len(table.snapshots())) == ([1, 2, 3, 4], 3)

    console.button("Erase these rows").click()
    expect(console.dialog).to_contain_text("whole history is expired")
    expect(console.dialog.locator("pre")).to_have_text(where)
    console.look("erasure-confirmation")
    console.button("Erase").dblclick()
    expect(console.main).to_contain_text("Erased 1 row.")
    expect(console.main.locator(".figures").first).to_contain_text("Rows3")
    console.look("erasure-done")
    assert sent[1:] == [{"where": where, "apply": False}, {"where": where, "apply": True}]
    assert ids_in(table.refresh()) == [1, 3, 4]
    assert history & {each.snapshot_id for each in table.snapshots()} == {table.refs()["v1"].snapshot_id}
    kept = console.page.evaluate("[location.href, history.state, {...localStorage}, {...sessionStorage}]")
    assert PLANTED not in json.dumps([kept, addresses])

    console.open(f"t/{tenant.name}/govern/jobs")
    expect(console.rows("Jobs").filter(has_text="Erasure")).to_contain_text(["Erased 1 row.", "A dry run found 1 row."])
    console.look("jobs-erasure")
    console.open(f"t/{tenant.name}/govern/audit?what=table.erased")
    expect(console.rows("Changes")).to_contain_text(["sales.orders"])


def test_erasing_needs_both_privileges_and_a_dry_run_that_succeeded(console_of, server, tenant):
    table = tenant.table_with_rows()
    for privileges in (["TABLE_WRITE_DATA"], ["CATALOG_MANAGE_ACCESS", "TABLE_READ_DATA"]):
        console = console_of(server)
        console.sign_in(tenant.holder_of(*privileges, on=ORDERS), tab_of(tenant, "health"))
        expect(console.link("Policies") if len(privileges) > 1 else console.button("Run upkeep")).to_be_visible()
        expect(console.main).to_contain_text("Data files")
        expect(console.field("Condition")).to_have_count(0)

    console = console_of(server)
    console.sign_in(tenant.holder_of("TABLE_WRITE_DATA", "CATALOG_MANAGE_ACCESS", on=ORDERS), tab_of(tenant, "health"))
    for condition, reason in (("(id = 1", "brackets do not match"), ("nope = 1", "Nothing was changed")):
        preview(console, condition)
        expect(console.main.get_by_role("alert")).to_contain_text(reason)
        expect(console.button("Erase these rows")).to_have_count(0)
    console.look("erasure-failed")
    assert ids_in(table.refresh()) == [1, 2]
    preview(console, "id = 1")
    console.fill_in("Erase these rows", "Erase")
    expect(console.main).to_contain_text("Erased 1 row.")
    assert ids_in(table.refresh()) == [2]


def test_compaction_after_writes_shows_in_the_policy_and_among_the_jobs(console_of, own_server):
    server = own_server(CARBON_COMPACTION_QUIET_SECONDS="0")
    tenant, console = server.tenant(), console_of(server)
    owner = tenant.owner
    owner.sql("CREATE TABLE sales.orders (id INT)")
    for number in range(20):
        owner.sql(f"INSERT INTO sales.orders VALUES ({number})")
    eventually(
        lambda: [(job["kind"], job["state"]) for job in ok(owner.api("GET", "/jobs"))["jobs"]],
        until=lambda jobs: ("compaction", "succeeded") in jobs,
    )
    console.sign_in(owner, f"t/{tenant.name}/govern/jobs")
    expect(console.rows("Jobs").filter(has_text="Compaction")).to_contain_text(["20 files removed"])
    console.look("jobs-compaction")

    console.open(tab_of(tenant, "health"))
    expect(console.main).to_contain_text("Small files are compacted soon after writes.")
    ok(set_policy(owner, ORDERS, auto_compact=False))
    console.page.reload()
    expect(console.main).to_contain_text("Small files are not compacted after writes.")
