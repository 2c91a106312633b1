"""Materialized views and schedules in the console."""

from harness.pipelines import TOTALS, Pipeline
from playwright.sync_api import expect


def test_the_graph_shows_each_state_and_a_view_is_refreshed_paused_and_resumed(console, tenant, owner):
    console.sign_in(owner)
    console.link("Pipelines").click()
    expect(console.main).to_contain_text("No materialized views to show")
    console.look("pipelines-empty")
    shop = Pipeline(tenant).with_orders()
    shop.create("clean", "FROM orders", '(CONSTRAINT "<b>positive" CHECK (amount > 0))')
    shop.create("totals", TOTALS.replace("orders", "clean"), "TARGET_LAG = '1 second'")
    shop.sql("INSERT INTO orders VALUES (4, 'US', -1)")
    nodes = console.page.locator(".dataset")
    expect(nodes.filter(has_text="clean")).to_contain_text("Blocked")
    expect(nodes.filter(has_text="totals")).to_contain_text("Late")
    expect(console.rows("Materialized views").last).to_contain_text("It waits for sales.clean")

    nodes.filter(has_text="clean").click()
    expect(console.rows("Runs").first).to_contain_text("The check <b>positive has failed")
    console.look("pipelines")
    console.button("Pause clean").click()
    expect(nodes.filter(has_text="clean")).to_contain_text("Paused")
    shop.sql("UPDATE orders SET amount = 1 WHERE id = 4")
    console.button("Refresh clean").click()
    expect(console.rows("Runs").first).to_contain_text("Merge")
    console.button("Resume clean").click()
    expect(nodes.filter(has_text="totals")).to_contain_text("Fresh")
    console.fill_in("Rebuild", "Rebuild")
    assert shop.runs("clean")[0]["method"] == "full"


def test_a_reader_sees_a_views_runs_on_its_page_and_is_offered_no_refresh(console, tenant):
    shop = Pipeline(tenant).with_orders()
    shop.create("totals", TOTALS)
    console.sign_in(tenant.principal(roles=["reader"]), f"t/{tenant.name}/tables/{shop.get('totals')['table_id']}")
    console.link("Refreshes").click()
    expect(console.rows("Runs")).to_contain_text("It is new")
    expect(console.button("Refresh totals")).to_have_count(0)
    console.look("refreshes")


def test_a_schedule_is_made_run_paused_and_deleted(console, tenant, owner):
    console.sign_in(owner, f"t/{tenant.name}/pipelines/schedules")
    fields = {"Name": "nightly", "Statement": "SELECT * FROM sales.nothing", "Cron": "0 25 1 1 *"}
    console.fill_in("New schedule", "Create", fields, refused=True)
    expect(console.dialog).to_contain_text("is no hour")
    console.field("Cron").fill("0 2 1 1 *")
    console.button("Create").click()
    console.link("nightly").click()
    console.button("Run nightly").click()
    expect(console.rows("Runs")).to_contain_text("sales.nothing")
    console.look("schedules")
    console.button("Pause nightly").click()
    expect(console.rows("Schedules")).to_contain_text("Paused")
    console.fill_in("Delete nightly", "Delete")
    expect(console.main).to_contain_text("No schedules to show")
