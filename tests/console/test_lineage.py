"""The lineage of columns."""

from harness.api import ok
from harness.policies import NAME, customers
from harness.tenant import id_of, on_table
from playwright.sync_api import expect

HTML = "<b>a&column=b#"


def test_a_column_is_followed_both_ways_as_far_as_the_reader_may_see(console, tenant, owner):
    customers(tenant, 1)
    owner.sql(f'CREATE TABLE sales.report AS SELECT id, upper(email) AS "{HTML}", 1 AS one FROM {NAME}')
    owner.sql(f'CREATE TABLE sales.top AS SELECT "{HTML}" AS loud FROM sales.report')
    address = f"t/{tenant.name}/tables/{id_of(ok(owner.load('sales.report')))}/lineage"
    upstream, downstream = console.rows("Upstream columns"), console.rows("Downstream columns")
    console.sign_in(owner, address)
    expect(upstream).to_contain_text([f"id in {NAME}", f"email in {NAME}"])
    expect(upstream).to_contain_text(["Copied", "Computed"])
    expect(downstream).to_contain_text(["loud in sales.top"])
    console.look("column-lineage")

    console.field("Column").select_option("one")
    expect(console.main).to_contain_text("is known to have gone into this column")
    expect(console.main).to_contain_text("is known to be made from this column")
    console.field("Column").select_option(HTML)
    console.page.reload()
    expect(upstream).to_have_count(1)
    upstream.get_by_role("link", name=NAME).click()
    expect(console.field("Column")).to_have_value("email")
    expect(downstream).to_contain_text([f"{HTML} in sales.report", "loud in sales.top"])
    assert console.page.locator("b").count() == 0
    console.field("Steps each way").select_option("1")
    expect(downstream).to_have_count(1)
    downstream.get_by_role("link", name="sales.report").click()
    expect(console.field("Column")).to_have_value(HTML)

    console.button("Sign out").click()
    console.sign_in(tenant.holder_of("TABLE_READ_PROPERTIES", on=on_table("sales.report")), address)
    expect(console.main).to_contain_text("Nothing that you may see is known to have gone into its columns")
    expect(console.main).not_to_contain_text("customers")
