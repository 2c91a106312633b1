"""Row filters and masks, for those who set them and those whom they restrict."""

import pyarrow as pa
from harness.api import ok
from harness.facts import add_check, describe, label, settled
from harness.policies import NAME, analyst, customers, projections, regional, regional_policy, rows_of, set_policy
from harness.tenant import id_of, on_table
from playwright.sync_api import expect

HTML = '<img src=x onerror="alert(1)"><b>&amp;'
MASKED = "xxxxxxn@xxxxxxx.xxx"


def page_of(tenant, tab, name=NAME):
    return f"t/{tenant.name}/tables/{id_of(ok(tenant.owner.load(name)))}/{tab}"


def preview(console, principal):
    console.field("Principal").fill(principal)
    console.button("Preview").click()


def test_a_tables_policy_is_made_previewed_mended_and_deleted(console, tenant, owner):
    table = customers(tenant, 1, 2, 3)
    ada = tenant.principal("ada", roles=["reader"], attributes={"region": "EU"})
    tenant.principal("bob", roles=["reader"])
    console.sign_in(owner, page_of(tenant, "schema"))
    console.link("Policies").click()
    console.button("New policy").click()
    expect(console.dialog).to_contain_text("No role is exempt")
    console.field("Name").fill("regions")
    console.field("Row filter").fill("area = attribute('region')")
    for number, (column, mask) in enumerate([("email", "mask-alphanum"), ("born", "truncate-to-year")], 1):
        console.button("Mask a column").click()
        console.field(f"Column {number}").fill(column)
        console.field(f"Mask {number}").select_option(mask)
    console.look("policy-dialog")
    console.field("admin").check()
    expect(console.dialog).not_to_contain_text("No role is exempt")
    console.button("Create").click()
    expect(console.dialog.get_by_role("alert")).to_contain_text("area")
    console.field("Row filter").fill("region = attribute('region')")
    console.button("Create").click()
    expect(console.rows("Policies")).to_contain_text(["attribute('region')"])

    preview(console, "bob")
    expect(console.main).to_contain_text("attribute region")
    preview(console, "owner")
    expect(console.rows("Their rows")).to_contain_text(["secret"] * 3)
    preview(console, "ada")
    expect(console.rows("Their rows")).to_contain_text([MASKED] * 2)
    expect(console.main).to_contain_text("Carbon’s SQL and the ontology need none")
    assert rows_of(ada) == regional(1, 3)
    console.page.reload()
    expect(console.rows("Projections")).to_contain_text(["Ready"])
    expect(console.rows("Their rows")).to_contain_text([MASKED] * 2)
    expect(console.main.get_by_role("definition").filter(has_text="region = 'EU'")).to_be_visible()
    console.look("table-policies")

    with table.update_schema() as update:
        update.delete_column("born")
    console.page.reload()
    expect(console.main).to_contain_text("regions cannot be applied")
    expect(console.main).to_contain_text("Denied")
    console.look("table-policies-misfit")
    console.button("Edit regions").click()
    console.button("Remove mask 2").click()
    console.field("Row filter").fill("")
    console.field("Staleness, in seconds").fill("600")
    console.button("Save").click()
    expect(console.rows("Their rows")).to_contain_text([MASKED] * 3)
    stored = ok(owner.api("GET", "/policies/regions"))
    assert (stored["row_filter"], stored["except_roles"], stored["max_staleness_seconds"]) == (None, ["admin"], 600)
    console.fill_in("Delete regions", "Delete")
    expect(console.rows("Their rows")).to_contain_text(["secret"] * 3)


def test_a_tags_policy_is_listed_with_the_others_and_names_stay_text(console, tenant, owner):
    data = pa.table({HTML: [HTML], "email": ["ada@example.org"]})
    owner.catalog().create_table(NAME, data.schema).append(data)
    ok(label(owner, NAME, column="email", tags=["pii"]))
    set_policy(tenant, f""""{HTML.replace('"', '""')}" = '{HTML}'""", name=HTML)
    tenant.principal("ada", roles=["reader"])
    steward = tenant.holder_of("CATALOG_MANAGE_ACCESS", "TABLE_READ_PROPERTIES", on=on_table(NAME))
    address = page_of(tenant, "policies")
    console.sign_in(owner, f"t/{tenant.name}/govern/policies")
    fields = {"Tag": "pii", "Namespace": "sales", "Name": "personal", "Mask": "show-last-4"}
    console.fill_in("New policy on a tag", "Create", fields)
    expect(console.rows("Policies")).to_contain_text([HTML, "Nobody"])
    console.look("policies")
    console.button("Edit personal").click()
    console.field("admin").check()
    console.look("policy-dialog-tag")
    console.button("Save").click()
    expect(console.rows("Policies").last).to_contain_text("admin")
    console.link(NAME).click()
    preview(console, "ada")
    expect(console.rows("Their rows").get_by_role("cell")).to_have_text([HTML, "xxx@xxxxxxx.org"])
    assert console.page.locator("b, img[src=x]").count() == 0
    console.open(f"t/{tenant.name}/govern/audit")
    expect(console.rows("Changes").filter(has_text="policy.updated")).to_contain_text("The policy personal")

    console.button("Sign out").click()
    console.sign_in(steward, address)
    expect(console.rows("Policies")).to_have_count(1)
    console.fill_in(f"Edit {HTML}", "Save", {"Exempt roles": "admin, ingest"})
    expect(console.rows("Policies")).to_contain_text("ingest")
    expect(console.button("Preview")).to_have_count(0)
    console.look("table-policies-steward")


def test_each_tab_works_for_a_restricted_reader(console, tenant, owner):
    customers(tenant, 1, 2, 3)
    ok(add_check(owner, "range", NAME, columns=["id"], min=1, max=2))
    settled(owner, NAME)
    regional_policy(tenant)
    ada = analyst(tenant, "EU", role="editor")
    console.sign_in(ada, page_of(tenant, "schema"))
    expect(console.main).to_contain_text("A policy restricts you")
    tabs = console.page.get_by_role("navigation", name="Table")
    for tab, text in {
        "Schema": "can insert, update, delete and merge the rows that you see",
        "Sample": MASKED,
        "History": "This needs a copy of your rows",
        "Health": "Not shown under a policy",
        "Quality": "rows that a policy hides",
        "Lineage": "No lineage to show",
        "Access": "Through the role editor",
        "Details": "This needs a copy of your rows",
    }.items():
        tabs.get_by_role("link", name=tab).click()
        expect(console.main).to_contain_text(text)
        console.look(f"restricted-{tab.lower()}")
        expect(console.main.get_by_role("alert")).to_have_count(0)
        expect(console.main).not_to_contain_text("secret")
    expect(console.main).to_contain_text("To count your rows, query the table")
    assert projections(tenant) == []
    console.button("Build it").click()
    expect(console.main).to_contain_text(".projections/")
    expect(console.main.get_by_role("definition").first).to_have_text("2")
    console.link("History").click()
    expect(console.main).to_contain_text("2 in all")
    expect(console.link("Policies").or_(console.button("Drop"))).to_have_count(0)

    console.button("Sign out").click()
    console.sign_in(analyst(tenant, "Mars"), page_of(tenant, "sample"))
    expect(console.main).to_contain_text("No rows for you")
    expect(console.main.get_by_role("definition").first).to_have_text("–")

    console.button("Sign out").click()
    console.sign_in(owner, page_of(tenant, "access"))
    expect(console.rows("Who has access").filter(has_text="Restricted")).to_contain_text([ada.client_id])
    expect(console.rows("Who has access").filter(has_text=owner.client_id)).not_to_contain_text("Restricted")
    console.look("table-access-restricted")


def test_a_reader_is_told_why_there_are_no_rows(console_of, own_server):
    # It has no Spark, so no projection can be built.
    server = own_server()
    tenant, console = server.tenant(engine="spark"), console_of(server)
    customers(tenant, 1, 2)
    regional_policy(tenant)
    for reader, tab, text, name in [
        (tenant.principal(roles=["reader"]), "sample", "attribute region", "restricted-refused"),
        (analyst(tenant, "EU"), "history", "not ready yet", "restricted-waiting"),
        (analyst(tenant, "EU", role="editor"), "schema", "You cannot write to it", "restricted-on-spark"),
        (tenant.owner, "policies", "Failed", "table-policies-failed"),
    ]:
        console.sign_in(reader, page_of(tenant, tab))
        expect(console.main).to_contain_text(text)
        expect(console.main).not_to_contain_text("to grant it")
        console.look(name)
        console.button("Sign out").click()


def test_a_lookup_and_a_keyed_hash_are_set_and_outlast_an_edit(console, tenant, owner):
    customers(tenant, 1, 2, 3)
    ok(owner.create_namespace("acl"))
    owner.sql("CREATE TABLE acl.regions AS SELECT 'ada' AS person, 'US' AS region")
    ada = tenant.principal("ada", roles=["reader"])
    lookup = "region IN (SELECT region FROM acl.regions WHERE person = current_user())"
    console.sign_in(owner, page_of(tenant, "policies"))
    console.button("New policy").click()
    expect(console.dialog).to_contain_text(lookup)
    console.field("Name").fill("mapped")
    console.field("Row filter").fill(lookup)
    console.button("Mask a column").click()
    console.field("Column 1").fill("email")
    console.field("Mask 1").select_option("keyed-hash")
    expect(console.dialog).to_contain_text("no guess can be confirmed")
    console.field("admin").check()
    console.button("Create").click()
    expect(console.rows("Policies")).to_contain_text([lookup])
    before = ok(owner.api("GET", "/policies/mapped"))
    assert [mask["action"] for mask in before["masks"]] == ["keyed-hash"]

    console.fill_in("Edit mapped", "Save", {"Staleness, in seconds": "60"})
    assert ok(owner.api("GET", "/policies/mapped")) == before | {"max_staleness_seconds": 60}
    console.fill_in("Edit mapped", "Save", {"Row filter": f"{lookup} OR id = 3"})
    rows = ada.sql(f"SELECT id, email FROM {NAME} ORDER BY id")
    assert ([key for key, _ in rows], "secret" in str(rows)) == (["2", "3"], False)
    preview(console, "ada")
    expect(console.rows("Their rows")).to_have_count(2)
    expect(console.main).to_contain_text(rows[0][1])


def test_renaming_a_policy_keeps_a_filter_that_the_editor_cannot_show_exactly(console, tenant, owner):
    customers(tenant)
    before = set_policy(tenant, {"type": "eq", "term": "region", "value": "E\r\nU"}, name="old")
    console.sign_in(owner, page_of(tenant, "policies"))
    console.fill_in("Edit old", "Save", {"Name": "new"})
    assert ok(owner.api("GET", "/policies/new")) == before | {"name": "new"}


def test_a_shut_copy_names_its_source_and_its_writer_and_is_opened(console, tenant, owner):
    customers(tenant, 1, 2, 3)
    regional_policy(tenant, except_roles=["ingest", "admin"])
    ada, bob = tenant.principal("ada", roles=["editor"], attributes={"region": "EU"}), analyst(tenant, "US")
    ada.sql(f"CREATE TABLE sales.counts AS SELECT count(*) AS n FROM {NAME}")
    [before] = [each for each in ok(owner.api("GET", "/policies"))["policies"] if each["derived_from"]]
    console.sign_in(owner, page_of(tenant, "policies", "sales.counts"))
    expect(console.main).to_contain_text("sales.counts is shut")
    expect(console.rows("Policies")).to_contain_text([f"Came with data from {NAME}"])
    expect(console.rows("Policies")).to_contain_text(["Who copied only what they saw: ada"])
    console.look("table-policies-shut")

    console.fill_in(f"Edit {before['id']}", "Save", {"Name": "shut"})
    assert ok(owner.api("GET", "/policies/shut")) == before | {"name": "shut"}
    assert (ada.sql("FROM sales.counts"), bob.sql("FROM sales.counts")) == ([["2"]], [])
    console.button("Edit shut").click()
    expect(console.dialog).to_contain_text("it restricts ada too")
    console.field("Row filter").fill("n > 1")
    console.button("Save").click()
    expect(console.rows("Policies")).to_contain_text(["n > 1"])
    expect(console.main).not_to_contain_text("is shut")
    expect(console.main).not_to_contain_text("Who copied")
    assert bob.sql("FROM sales.counts") == [["2"]]
    console.link(NAME).click()
    expect(console.heading).to_have_text("customers")


def test_the_audit_trail_says_what_was_read_and_what_protection_a_copy_got(console, tenant, owner):
    customers(tenant, 1, 2)
    regional_policy(tenant)
    ok(label(owner, NAME, column="email", tags=["pii"]))
    rules = {"tag": "pii", "masks": [{"action": "mask-alphanum"}], "except_roles": ["admin"], "name": HTML}
    ok(owner.api("POST", "/policies", {"on": {}, **rules}))
    owner.sql(f"CREATE TABLE sales.mails AS SELECT email AS mail FROM {NAME}")
    ada = analyst(tenant, "EU")
    ada.sql(f"SELECT id, born FROM {NAME}")
    ada.sql(f"SELECT count(*) FROM {NAME}")
    assert len(tenant.events(action="table.scan")) == 3
    console.sign_in(owner, f"t/{tenant.name}/govern/audit?what=table.protection-derived")
    expect(console.rows("Changes")).to_contain_text(["Its data brought a policy, the tag pii on mail. That shut"])
    expect(console.link("sales.mails")).to_be_visible()
    console.look("audit-derived")
    console.open(f"t/{tenant.name}/govern/audit?log=access&what=table.scan")
    scans = console.rows("Reads and refusals")
    expect(scans.filter(has_text=f"Restricted by {HTML}, regions")).to_have_count(2)
    for text in ("Columns: born, id", "No column’s values"):
        expect(scans.filter(has_text=text)).to_contain_text([ada.client_id])
    expect(scans.filter(has_text="Columns: email")).not_to_contain_text("Restricted")
    console.look("audit-scans")


def test_saving_labels_on_an_old_page_keeps_what_others_have_set_since(console, tenant, owner):
    customers(tenant, 1)
    console.sign_in(owner, page_of(tenant, "schema"))
    console.button("Describe email").click()
    ok(label(owner, NAME, column="email", tags=["pii"], description="Theirs"))
    console.field("Tags").fill("contact")
    console.button("Save").click()
    expect(console.dialog).to_have_count(0)
    email = ok(describe(owner, NAME, "/columns"))["columns"][2]
    assert (email["tags"], email["description"]) == (["contact", "pii"], "Theirs")

    console.button("Describe customers").click()
    ok(label(owner, NAME, description="Theirs", tier="gold"))
    console.field("Description").fill("Mine")
    console.button("Save").click()
    expect(console.dialog.get_by_role("alert")).to_contain_text("Someone has changed the description")
    console.field("Description").fill("")
    console.field("Owners").fill("ada")
    console.button("Save").click()
    expect(console.dialog).to_have_count(0)
    table = ok(describe(owner, NAME))
    assert (table["description"], table["tier"]["claim"], table["owners"]) == ("Theirs", "gold", ["ada"])


def test_the_lists_mark_what_is_in_the_trash_and_what_was_inherited(console, tenant, owner):
    customers(tenant)
    regional_policy(tenant)
    tenant.holder_of("TABLE_READ_DATA", on=on_table(NAME))
    ok(owner.drop(NAME))
    tenant.table(NAME)
    console.sign_in(owner, f"t/{tenant.name}/govern/policies")
    expect(console.rows("Policies").filter(has_text="In the trash")).to_have_count(1)
    expect(console.rows("Policies").filter(has_text="Inherited")).to_contain_text(["regions"])
    expect(console.main).to_contain_text("The table is shut until an access manager")
    console.link("Grants").click()
    expect(console.rows("Grants").filter(has_text="In the trash")).to_contain_text([NAME])
