"""A cutover leaves the upstream no entry whose drop could delete the table's files."""

import signal

import pytest
from harness.api import ok, refusal
from harness.cutover import add_snapshot, age_holds, await_kill, snapshots_in
from harness.tenant import ids_in, rows, table_path
from harness.upstream import error

TABLE, VIEW = "sales.orders", "sales.v"
DROP = "DELETE .*/sales/(tables|views)/"
NOTHING_TO_REPORT = {"bypasses": [], "moved": [], "unanswered": [], "problems": []}


def load_view(reader):
    return ok(reader.rest("GET", table_path(VIEW, "views")))


def refuse(_):
    return error(403, "ForbiddenException", "No right to drop")


@pytest.fixture
def leave_entries(server, upstream, cutover):
    """Cuts over as Carbon once did, with every table's entry left standing."""

    def apply(*arguments):
        files = {leaf: ok(upstream.load(["sales", leaf]))["metadata-location"] for leaf in upstream.names_in("sales")}
        cutover("apply", "--without-rollback", *arguments)
        for leaf in files.keys() - upstream.names_in("sales"):
            ok(upstream.register(["sales", leaf], files[leaf]))
        server.sql("UPDATE remains SET dropped_by_ms = 0")

    return apply


@pytest.mark.parametrize(("with_front", "deletes_softly"), [(True, False), (False, False), (True, True)])
def test_a_plain_drop_at_the_old_catalog_deletes_nothing_that_has_been_cut_over(
    minio, upstream, gateway, tenant, cutover, with_front, deletes_softly
):
    gateway.deletes_softly, owner = deletes_softly, tenant.owner
    upstream.table_with_rows(TABLE)
    left_there = upstream.table_with_rows("sales.other").location()
    ok(upstream.create_view(VIEW))
    if with_front:
        cutover("front", "--upstream", gateway.url)
    assert cutover("apply", TABLE, VIEW, "--upstream", gateway.url)["cut_over"] == 2
    assert cutover("shadow") == NOTHING_TO_REPORT

    gateway.tidy_up()
    assert minio.files(left_there) == {}
    owner.catalog().load_table(TABLE).append(rows(3))
    view = load_view(owner)
    assert view["metadata-location"].rpartition("/")[2] in minio.files(view["metadata"]["location"] + "/metadata")

    gateway.deletes_softly = deletes_softly
    assert cutover("rollback", TABLE, VIEW)["rolled_back"] == 2
    assert ids_in(upstream.catalog().load_table(TABLE)) == [1, 2, 3]
    assert load_view(upstream)["metadata"]["versions"] == view["metadata"]["versions"]


def test_a_table_stays_fronted_if_the_upstream_refuses_to_drop_it(upstream, gateway, fronted, cutover):
    view = ok(upstream.create_view(VIEW))["metadata-location"]
    gateway.on(DROP, refuse)
    problems = cutover.problems("apply")
    assert ["No right to drop" in problems[name] for name in (TABLE, VIEW)] == [True, True]
    added = add_snapshot(fronted.owner)
    assert (snapshots_in(upstream.metadata(TABLE)), load_view(fronted.owner)["metadata-location"]) == ({added}, view)
    assert cutover("shadow") == NOTHING_TO_REPORT

    gateway.rules.clear()
    assert cutover("apply")["cut_over"] == 2
    assert upstream.names_in("sales") == upstream.names_in("sales", "views") == []


def test_an_entry_that_carbon_may_not_drop_is_reported_until_someone_else_has(upstream, gateway, fronted, cutover):
    gateway.on(DROP, refuse)
    assert "can delete its files" in cutover.problems("apply", "--keep", "carbon")[TABLE]
    added = add_snapshot(fronted.owner)
    assert "can delete its files" in cutover("shadow")["problems"][0]["problem"]
    assert "No right to drop" in cutover.problems("detach", "--yes")[TABLE]
    assert refusal(fronted.operator.api("DELETE", "/upstream"))[0] == 409

    ok(upstream.drop(TABLE))
    assert "dropped or renamed" in cutover.problems("apply")[TABLE]
    cutover("apply", "--keep", "carbon")
    gateway.stop()
    cutover("detach", "--yes")
    assert snapshots_in(fronted.owner.metadata(TABLE)) == {added}


def test_a_drop_is_judged_by_what_the_upstream_then_shows(upstream, gateway, fronted, cutover):
    gateway.on(DROP, lambda _: (204, None), once=True)
    assert "shows it all the same" in cutover.problems("apply")[TABLE]
    gateway.lose_answer(DROP)
    cutover("apply")
    assert (upstream.names_in("sales"), cutover("shadow")) == ([], NOTHING_TO_REPORT)


@pytest.mark.parametrize("fault", ["lost request", "crash"])
def test_a_removal_that_is_cut_short_is_reported_and_finished_later(server, upstream, gateway, fronted, cutover, fault):
    gateway.on(DROP, lambda _: server.stop(signal.SIGKILL) if fault == "crash" else None, once=True)
    cutover.refused("apply")
    if fault == "crash":
        await_kill(server)
        age_holds(server, 10)
        server.start()
    else:
        assert "may land yet" in cutover.problems("detach", "--yes")[TABLE]
    added = add_snapshot(fronted.owner)
    assert snapshots_in(upstream.metadata(TABLE)) == set()
    assert "can delete its files" in cutover("shadow")["problems"][0]["problem"]

    assert "may land yet" in cutover.problems("apply", "--without-rollback")[TABLE]
    server.sql("UPDATE remains SET dropped_by_ms = dropped_by_ms - 60000")  # three times upstream_timeout_seconds
    cutover("apply", "--without-rollback")
    assert (upstream.names_in("sales"), cutover("shadow")) == ([], NOTHING_TO_REPORT)
    assert snapshots_in(fronted.owner.metadata(TABLE)) == {added}


def test_a_commit_there_just_after_the_handover_undoes_the_cutover(upstream, gateway, fronted, cutover):
    slipped = []

    def load(request):
        if not slipped and fronted.ledger(type="table.cut-over"):
            slipped.append(add_snapshot(upstream))
        return request.send()

    gateway.on("GET .*/tables/orders", load)
    assert "Stop that writer" in cutover.problems("apply")[TABLE]
    assert snapshots_in(fronted.owner.metadata(TABLE)) == snapshots_in(upstream.metadata(TABLE)) == set(slipped)


@pytest.mark.parametrize("keep_side", ["carbon", "upstream"])
def test_commits_there_just_before_the_drop_are_reported_until_someone_chooses(
    upstream, gateway, fronted, cutover, keep_side
):
    theirs = set()
    gateway.on(DROP, lambda request: theirs.update(add_snapshot(upstream) for _ in "12") or request.send(), once=True)
    assert "Carbon lacks that commit" in cutover.problems("apply")[TABLE]
    assert upstream.names_in("sales") == []
    assert [each["name"] for each in cutover("shadow")["moved"]] == ["orders"]
    for step in (["rollback"], ["detach", "--yes"]):
        assert "--keep" in cutover.problems(*step)[TABLE]

    assert cutover("rollback", "--keep", keep_side)["rolled_back"] == 1
    kept = theirs if keep_side == "upstream" else set()
    assert snapshots_in(upstream.metadata(TABLE)) == snapshots_in(fronted.owner.metadata(TABLE)) == kept
    assert cutover("apply")["cut_over"] == 1


@pytest.mark.parametrize("step", ["apply", "detach", "apply after a detach"])
def test_entries_that_an_earlier_cutover_has_left_are_removed(upstream, gateway, tenant, cutover, leave_entries, step):
    owner = tenant.owner
    for leaf in ("orders", "renamed", "dropped"):
        upstream.table_with_rows(f"sales.{leaf}")
    leave_entries("--upstream", gateway.url)
    owner.catalog().load_table(TABLE).append(rows(3))
    ok(owner.rename("sales.renamed", "sales.new"))
    assert len(cutover("shadow")["problems"]) == 3
    ok(owner.drop("sales.dropped"))

    if step == "apply after a detach":
        cutover("detach", "--yes", "--abandon-entries")
        assert len(upstream.names_in("sales")) == 3
    cutover(*(["detach", "--yes"] if step == "detach" else ["apply", "--upstream", gateway.url]))
    assert upstream.names_in("sales") == []
    for trashed in ok(owner.api("GET", "/tables?trash=true"))["tables"]:
        ok(owner.api("POST", f"/tables/{trashed['id']}/undrop"))
    found = {leaf: ids_in(owner.catalog().load_table(f"sales.{leaf}")) for leaf in owner.names_in("sales")}
    assert found == {"orders": [1, 2, 3], "new": [1, 2], "dropped": [1, 2]}


@pytest.mark.parametrize(("step", "keep_side"), [("apply", "carbon"), ("rollback", "carbon"), ("rollback", "upstream")])
def test_a_left_entry_that_has_moved_needs_a_choice(upstream, fronted, cutover, leave_entries, step, keep_side):
    leave_entries()
    added = {"carbon": add_snapshot(fronted.owner), "upstream": add_snapshot(upstream)}
    assert [each["name"] for each in cutover("shadow")["moved"]] == ["orders"]
    assert "--keep" in cutover.problems(step)[TABLE]
    assert snapshots_in(upstream.metadata(TABLE)) == {added["upstream"]}

    cutover(step, "--keep", keep_side)
    assert snapshots_in(fronted.owner.metadata(TABLE)) == {added[keep_side]}
    if step == "apply":
        assert upstream.names_in("sales") == []
    else:
        assert snapshots_in(upstream.metadata(TABLE)) == {added[keep_side]}


def test_an_entry_that_cannot_be_loaded_is_dropped_only_by_choice(upstream, gateway, fronted, cutover, leave_entries):
    leave_entries()
    added = add_snapshot(fronted.owner)

    def load(request):
        is_stale = upstream.names_in("sales") and not snapshots_in(upstream.metadata(TABLE))
        return error(500, "Broken", "No such file") if is_stale else request.send()

    gateway.on("GET .*/tables/orders", load)
    assert "--keep carbon" in cutover.problems("rollback")[TABLE]
    cutover("rollback", "--keep", "carbon")
    assert snapshots_in(upstream.metadata(TABLE)) == {added}


def test_an_entry_that_appears_there_again_is_noticed(upstream, fronted, cutover):
    loaded = ok(upstream.load(TABLE))
    cutover("apply")
    for name in (TABLE, "sales.another_name"):
        ok(upstream.register(name, loaded["metadata-location"]))
        cutover("apply", "--without-rollback")
        assert upstream.names_in("sales") == []

    ok(upstream.create("sales.another_name", location=loaded["metadata"]["location"]))
    assert "would delete the files of Carbon's" in cutover("shadow")["problems"][0]["problem"]
