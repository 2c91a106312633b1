"""The SQL editor."""

import csv
import re

from harness.api import ok
from harness.tenant import ids_in
from playwright.sync_api import expect


def open_editor(console, tenant):
    console.sign_in(tenant.owner, f"t/{tenant.name}/sql")
    expect(console.editor).to_be_focused()


def test_tables_and_columns_are_completed(console, tenant, owner):
    owner.sql('CREATE TABLE sales.orders AS SELECT 7 AS quantity, 8 AS "Unit price"')
    open_editor(console, tenant)
    console.look("sql-empty")
    for typed, offered in (("SELECT * FROM sal", "sales"), (".", "orders"), (" o WHERE o.Un", "Unit price")):
        console.page.keyboard.type(typed)
        console.page.get_by_role("option", name=offered).click()
    expect(console.editor).to_have_text('SELECT * FROM sales.orders o WHERE o."Unit price"')
    console.page.keyboard.type(" > quan")
    expect(console.page.get_by_role("option", name="quantity")).to_be_visible()


def test_a_script_stops_at_its_error_which_is_marked_where_it_is(console, tenant):
    table = tenant.table_with_rows(ids=[1])
    open_editor(console, tenant)
    insert = "INSERT INTO sales.orders VALUES ({});"
    comments = "/* a /* b */; DROP TABLE sales.orders; */ -- a; comment"
    console.run(f"{comments}\n{insert.format(2)}\nSELECT '😀;',\n  '😀', nope FROM sales.orders;\n{insert.format(3)}")
    expect(console.result.get_by_role("alert")).to_contain_text("nope")
    expect(console.page.locator(".cm-lintRange-error")).to_have_text("nope")
    expect(console.result).to_contain_text("statement 2 of 3. The one before it succeeded. The rest were not run.")
    console.look("sql-error")
    assert ids_in(table.refresh()) == [1, 2]

    console.button("Go to line 4").click()
    console.page.keyboard.type("x")
    expect(console.editor).to_contain_text("xnope")


def test_a_block_is_one_statement_which_commits_whole_or_not_at_all(console, tenant, owner):
    table = tenant.table_with_rows(ids=[1])
    open_editor(console, tenant)
    block = """begin /* ; */ Atomic
      INSERT INTO sales.orders VALUES (2);  -- END;
      INSERT INTO sales.orders SELECT CASE WHEN '; END' > '' THEN {} END; /* done */
    End"""
    console.run(f"SELECT 1;\n{block.format('nope')};\nSELECT 2")
    expect(console.result).to_contain_text("statement 2 of 3. The one before it succeeded. The rest were not run.")
    expect(console.page.locator(".cm-lintRange-error")).to_have_text("nope")
    assert ids_in(table.refresh()) == [1]

    last = "SELECT 'after' AS `a;b`"
    console.run(f"{block.format(3)};\n{last}")
    expect(console.cell("after")).to_be_visible()
    assert ids_in(table.refresh()) == [1, 2, 3]
    newest = ok(owner.api("GET", "/sql/statements"))["statements"][:2]
    assert [each["statement"] for each in newest] == [last, block.format(3)]


def test_a_tab_computes_times_in_its_zone(console, tenant):
    open_editor(console, tenant)
    query = "SELECT CAST(TIMESTAMPTZ '2024-06-30 23:30:00+00' AS DATE)"
    console.run(query)
    expect(console.cell("2024-06-30")).to_be_visible()
    console.field("Time zone").fill("Europe/Berlin")
    console.page.reload()
    console.run(query)
    expect(console.cell("2024-07-01")).to_be_visible()
    console.look("sql-time-zone")
    console.field("Time zone").fill("CET")
    console.run(query)
    expect(console.result.get_by_role("alert")).to_contain_text("A time zone is UTC or a name")


def test_a_statement_can_be_canceled_even_after_a_reload(console, tenant, owner):
    open_editor(console, tenant)
    console.run("SELECT sum(hash(i)) FROM range(100000000000) t(i)")
    expect(console.result).to_contain_text("Waiting for duckdb")
    console.page.reload()
    expect(console.result).to_contain_text("Waiting for duckdb")
    console.button("Cancel").click()
    expect(console.result).to_contain_text("statement was canceled")
    assert [each["status"]["state"] for each in ok(owner.api("GET", "/sql/statements"))["statements"]] == ["CANCELED"]


def test_the_grid_scrolls_through_a_million_rows(console, tenant):
    open_editor(console, tenant)
    console.run("SELECT 9223372036854775807 - i AS id, 'row ' || i AS name FROM range(1000000) t(i) ORDER BY i")
    expect(console.result).to_contain_text("1,000,000 rows")
    console.cell("9223372036854775807").click()
    console.page.mouse.wheel(0, 4_100_000)
    halfway = console.page.get_by_role("gridcell", name=re.compile(r"row 51\d{4}")).nth(12)
    halfway.click()
    number, _, name = halfway.locator("xpath=ancestor::*[@role='row']").get_by_role("gridcell").all_inner_texts()
    assert name == f"row {int(number.replace(',', '')) - 1}"
    console.page.keyboard.press("Control+ArrowDown")
    expect(console.cell("row 999999")).to_be_in_viewport()
    expect(console.cell(str(2**63 - 1_000_000))).to_be_visible()
    assert console.page.get_by_role("row").count() < 200
    console.look("sql-million")

    with console.page.expect_download() as download:
        console.button("Download CSV").click()
    lines = download.value.path().read_text("utf-8-sig").splitlines()
    assert (len(lines), lines[-1]) == (1_000_001, f"{2**63 - 1_000_000},row 999999")


def test_a_result_is_charted_and_downloaded_with_formulas_as_text(console, tenant):
    open_editor(console, tenant)
    console.run("""SELECT *\nFROM (VALUES ('=1+1', -2), ('a,"b"', 5), ('', 3), (NULL, 4)) AS t(name, amount)""")
    with console.page.expect_download() as download:
        console.button("Download CSV").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [["name", "amount"], ["'=1+1", "-2"], ['a,"b"', "5"], ["", "3"], ["", "4"]]
    console.look("sql-grid")
    console.button("Chart").click()
    expect(console.result.locator(".recharts-bar-rectangle")).to_have_count(4)
    console.look("sql-chart")


def test_tabs_history_and_saved_queries(console_of, server, tenant, owner):
    console = console_of(server)
    open_editor(console, tenant)
    console.run("SELECT 'first'")
    expect(console.cell("first")).to_be_visible()
    console.fill_in("Save", "Save", {"Name": "The first"})
    console.button("New tab").click()
    expect(console.result).to_contain_text("Nothing has run")
    console.editor.fill("SELECT 'a draft'")
    console.page.reload()
    console.button("Close Query 1").click()
    expect(console.cell("first")).to_be_visible()
    console.button("Reopen Query 1").click()
    expect(console.editor).to_have_text("SELECT 'a draft'")

    elsewhere = console_of(server)
    elsewhere.sign_in(owner, f"t/{tenant.name}/sql/history")
    expect(elsewhere.rows("Statements")).to_contain_text(["Succeeded"])
    elsewhere.look("sql-history")
    elsewhere.link("SELECT 'first'").click()
    expect(elsewhere.cell("first")).to_be_visible()
    elsewhere.link("Saved queries").click()
    expect(elsewhere.rows("Saved queries")).to_have_count(1)
    elsewhere.look("sql-saved")
    elsewhere.link("The first").click()
    expect(elsewhere.editor).to_have_text("SELECT 'first'")
    elsewhere.editor.fill("SELECT 'second'")
    elsewhere.fill_in("Save", "Save")
    assert [each["statement"] for each in ok(owner.api("GET", "/sql/queries"))["queries"]] == ["SELECT 'second'"]
    elsewhere.fill_in("Save", "Save", {"Name": "A copy"})
    assert len(ok(owner.api("GET", "/sql/queries"))["queries"]) == 2


def test_enter_starts_a_line_and_tab_takes_a_name_however_deep(console, tenant, owner):
    ok(owner.create_namespace("a.b.c"))
    tenant.table_with_rows("a.b.c.deep", ids=[42])
    open_editor(console, tenant)
    for typed, offered, key in (("SELECT id AS n", "NOT", "Enter"), ("FROM a.b.c.d", "deep", "Tab")):
        console.page.keyboard.type(typed)
        expect(console.page.get_by_role("option", name=offered).first).to_be_visible()
        # The list takes no key while it is out of date, nor until it has been open for a moment.
        expect(console.page.locator(".cm-tooltip-autocomplete-disabled")).to_have_count(0)
        console.page.clock.set_system_time(console.page.evaluate("Date.now()") / 1000 + 1)
        console.page.keyboard.press(key)
    assert console.editor.inner_text() == 'SELECT id AS n\nFROM "a.b.c".deep'
    console.page.keyboard.press("Control+Enter")
    console.cell("42").click()
    console.page.keyboard.press("Enter")
    expect(console.dialog.locator("pre")).to_have_text("42")
