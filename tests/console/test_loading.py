"""Loading files and steering syncs in the console."""

import pytest
from harness.api import ok
from harness.loads import Landing, contents
from harness.syncs import Streaming
from playwright.sync_api import expect

DROP = """text => {
    const files = new DataTransfer();
    files.items.add(new File([text], "Orders 2026.csv"));
    return files;
}"""


def is_deletion(response):
    return response.request.method == "DELETE"


def choose(console, text):
    console.field("Files").set_input_files({"name": "t.csv", "mimeType": "text/csv", "buffer": text.encode()})


def test_drop_a_file_settle_its_dates_change_a_type_and_load(console, owner):
    console.sign_in(owner)
    console.link("Load files").click()
    console.look("load-empty")
    files = console.page.evaluate_handle(DROP, "id;day;<b>price</b>\n1;03/04/2026;1,50\n2;05/04/2026;2,25\n")
    console.page.get_by_text("Drop files here").dispatch_event("drop", {"dataTransfer": files})
    expect(console.field("Table")).to_have_value("sales.orders_2026")
    expect(console.page.get_by_role("alert")).to_contain_text("date-format")

    console.field("Date format").fill("%d/%m/%Y")
    console.page.keyboard.press("Enter")
    expect(console.cell("2026-04-03")).to_be_visible()
    expect(console.field("id")).to_have_attribute("placeholder", "BIGINT")
    console.field("id").fill("date")
    console.page.keyboard.press("Enter")
    expect(console.page.get_by_role("alert")).to_contain_text("line 2")
    console.field("id").fill("string")
    console.page.keyboard.press("Enter")
    expect(console.cell("1.5")).to_be_visible()
    console.look("load-preview")
    owner.run("SELECT * FROM sales.orders_2026").fails("NOT_FOUND")

    with console.page.expect_response(is_deletion):
        console.button("Load").dblclick()
    expect(console.main).to_contain_text("Loaded 2 rows into sales.orders_2026")
    types, rows = contents(owner, "sales.orders_2026")
    assert (types["id"], rows) == ("STRING", [["1", "2026-04-03", "1.5"], ["2", "2026-04-05", "2.25"]])
    assert ok(owner.api("GET", "/uploads"))["uploads"] == []
    console.link("sales.orders_2026").click()
    expect(console.heading).to_have_text("orders_2026")


def test_a_bad_row_fails_an_append_until_it_is_set_aside(console, tenant, owner):
    owner.sql("CREATE TABLE sales.t (id INT)")
    console.sign_in(owner, f"t/{tenant.name}/load")
    choose(console, "id,note\n1,a\nx,b\n")
    console.field("Mode").select_option("append")
    console.field("Add the columns that the table lacks").check()
    console.button("Load").click()
    expect(console.page.get_by_role("alert")).to_contain_text(["line 3", "line 3"])
    assert owner.sql("SELECT * FROM sales.t") == []

    console.field("Table for bad rows").fill("sales.bad")
    console.button("Load").click()
    expect(console.main).to_contain_text("Set 1 row aside in sales.bad")
    assert owner.sql("SELECT * FROM sales.t") == [["1", "a"]]


def test_leaving_the_page_deletes_what_was_uploaded(console, tenant, owner):
    console.sign_in(owner, f"t/{tenant.name}/load")
    choose(console, "id\n1\n")
    expect(console.button("Load")).to_be_visible()
    assert len(ok(owner.api("GET", "/uploads"))["uploads"]) == 1
    with console.page.expect_response(is_deletion):
        console.link("Trash").click()
    assert ok(owner.api("GET", "/uploads"))["uploads"] == []


def test_plain_csv_has_each_value_as_it_is(console, tenant, owner):
    console.sign_in(owner, f"t/{tenant.name}/sql/editor")
    console.run("SELECT '=1+1' AS a")
    with console.page.expect_download() as download:
        console.button("Plain CSV").click()
    assert download.value.path().read_bytes() == b"a\r\n=1+1\r\n"


@pytest.fixture
def streaming(origin_server, tenant):
    yield Streaming(origin_server("postgres"), tenant).connect()
    tenant.owner.api("DELETE", "/syncs/s")


def test_start_pause_resume_copy_again_and_delete_a_sync(console, tenant, owner, streaming):
    streaming.own("CREATE TABLE leads (id INT PRIMARY KEY, email TEXT); INSERT INTO leads VALUES (1, 'a')")
    console.sign_in(owner)
    console.link("Syncs").click()
    fields = {"Name": "s", "From": streaming.prefix, "To": "copy", "Every so many seconds": "1"}
    console.fill_in("New sync", "Start", fields)
    row = console.rows("Syncs")
    expect(row).to_contain_text("Following")
    console.button("Pause s").click()
    expect(row).to_contain_text("Paused")

    streaming.own("ALTER TABLE leads DROP email; INSERT INTO leads VALUES (2)")
    console.button("Resume s").click()
    expect(row).to_contain_text("Stopped")
    expect(row).to_contain_text("email")
    console.look("syncs")
    console.fill_in("Copy again: s", "Copy")
    expect(row).to_contain_text("Following")
    assert owner.sql("SELECT * FROM copy.leads ORDER BY id") == [["1"], ["2"]]

    console.fill_in("Delete s", "Delete")
    expect(console.main).to_contain_text("No syncs to show")
    assert streaming.slots() == []


def test_grant_a_source_and_load_its_files_regularly(console, tenant, owner, minio):
    landing, ada = Landing(tenant, minio), tenant.principal("ada", roles=["editor"])
    landing.put("a.csv", "id\n1\n")
    console.sign_in(owner, f"t/{tenant.name}/syncs")
    console.fill_in("Grant access", "Grant", {"Named": "ada"})
    assert landing.copy(by=ada, table="sales.once").rows()[0][0] == "1"
    console.fill_in("New sync", "Start", {"Name": "s", "Mode": "files", "From": landing.location, "To": "sales.t"})
    expect(console.rows("Syncs")).to_contain_text("Following")
    assert owner.sql("SELECT * FROM sales.t") == [["1"]]
    console.open(f"t/{tenant.name}/govern/grants")
    expect(console.link("the source landing")).to_be_visible()
