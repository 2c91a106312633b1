"""Backup and restore, between both databases."""

import itertools
import json
import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psycopg
import pytest
from harness.api import UNAUTHENTICATED, containing, eventually, message, ok, refusal, revoke
from harness.background import DAY_SECONDS, age_tables, await_jobs
from harness.payloads import append, finish_staged, set_properties
from harness.plans import maintain
from harness.server import BASE_ENV, BINARY, MASTER_KEY, Server, carbon
from harness.tables import data_files, manifests, rows_by_snapshot, with_history
from harness.tenant import id_of, identifier, ids_in, rows


def back_up(server, file, *flags):
    return server.cli_json("backup", file, "--data-dir", server.data_dir, *flags, env=server.env)


@pytest.fixture
def restore(tmp_path_factory, postgres, keep):
    def into(kind, file, source):
        """Restores into a new database, and serves it where the source was, which stops."""
        home = tmp_path_factory.mktemp("home")
        place = {"postgres": postgres, "database": postgres.create_database()} if kind == "postgresql" else {}
        flags = ["--database", postgres.url(place["database"])] if place else []
        run = carbon(home, "restore", file, "--data-dir", home / "data", *flags)
        assert run.returncode == 0, run.stderr
        env = {"CARBON_MASTER_KEY": MASTER_KEY, "CARBON_ADMIN_SECRET": source.admin_secret}
        source.stop()
        server = keep(Server(home, env=env, port=source.port, **place))
        server.said = run.stdout
        return server

    return into


@pytest.mark.parametrize("target", ["sqlite", "postgresql"])
def test_a_live_catalog_is_carried_over_whole(own_server, restore, target, minio, tmp_path):
    server = own_server(CARBON_MASTER_KEY=MASTER_KEY)
    ok(server.operator.request("POST", "/api/v1/storage", minio.profile()))
    tenants = [server.tenant(), server.tenant(storage="minio")]
    for tenant in tenants:
        tenant.table_with_rows()
        tenant.table("sales.dropped 'й'")
        ok(tenant.owner.drop("sales.dropped 'й'"))
        for number in range(40):  # more rows than are read at a time
            tenant.grant(tenant.principal(f"a{number}"), "TABLE_READ_DATA")

    def everything(tenant):
        lists = ("/tables", "/tables?trash=true", "/grants", "/principals", "/roles", "/ledger")
        return [ok(tenant.owner.api("GET", path)) for path in lists], tenant.events(action="key.write")

    signed_out = tenants[0].principal()
    ok(revoke(server.url, signed_out.token))
    before, files = [everything(tenant) for tenant in tenants], server.files("s3://lakehouse")
    summary = back_up(server, tmp_path / "backup")
    assert (summary["holds_builtin_store"], summary["files"]) == (True, len(files))
    assert (tmp_path / "backup").stat().st_mode & 0o777 == 0o600

    restored = restore(target, tmp_path / "backup", server)
    assert restored.files("s3://lakehouse") == files
    assert refusal(signed_out.api("GET")) == UNAUTHENTICATED
    assert [everything(tenant) for tenant in tenants] == before
    for tenant in tenants:
        assert ids_in(tenant.owner.catalog().load_table("sales.orders")) == [1, 2]
        assert ids_in(tenant.table_with_rows("sales.more", ids=[3])) == [3]
    assert restored.cli_json("census", "--tenant", tenants[0].name, env=restored.env)["findings"] == []


def test_a_backup_taken_during_transactions_is_of_one_moment(own_server, restore, tmp_path):
    server = own_server(CARBON_MASTER_KEY=MASTER_KEY)
    tenant, stop = server.tenant(), threading.Event()
    names = [f"sales.t{number}" for number in range(70)]
    for name in names:
        tenant.table(name, headers=None)

    def commit_on():
        for number in itertools.takewhile(lambda _: not stop.is_set(), itertools.count()):
            changes = [{"identifier": identifier(name), **set_properties({"n": str(number)})} for name in names[::7]]
            ok(tenant.owner.rest("POST", "/transactions/commit", {"table-changes": changes}))

    with ThreadPoolExecutor() as pool:
        writer = pool.submit(commit_on)
        eventually(lambda: tenant.owner.metadata(names[0])["properties"], until=containing("n"))
        back_up(server, tmp_path / "backup")
        stop.set()
        writer.result()
    restored = restore("postgresql", tmp_path / "backup", server)
    [number] = {tenant.owner.metadata(name)["properties"]["n"] for name in names[::7]}
    assert len(tenant.ledger(type="table.committed")) == 10 * (int(number) + 1)
    assert restored.sql("SELECT count(*) FROM tables t JOIN table_metadata m ON t.version = m.version") == [(70,)]


@contextmanager
def backup_after_its_snapshot(server, file):
    """Gives a backup's process, which waits with its snapshot taken and no file copied."""
    with psycopg.connect(server.postgres.url(server.database)) as blocker:
        blocker.execute("LOCK TABLE saved_queries")
        command = [BINARY, "backup", file, "--data-dir", server.data_dir]
        process = subprocess.Popen(command, env={"HOME": str(server.home), **BASE_ENV, **server.env})
        eventually(lambda: list(file.parent.glob(f"{file.name}.part-*")))
        yield process
    process.wait(60)


@pytest.mark.only_on("postgresql")
def test_a_backup_is_whole_whatever_is_deleted_while_it_runs(own_server, restore, tmp_path):
    server = own_server(CARBON_ADMIN_SECRET="the operator's secret")
    tenant, retained = server.tenant(), server.data_dir / "store/retained"
    owner, orders, cleaned = tenant.owner, with_history(tenant), tenant.table_with_rows("sales.cleaned")
    doomed, doomed_id = tenant.table_with_rows("sales.doomed"), id_of(ok(owner.load("sales.doomed")))
    ok(owner.drop("sales.doomed"))
    ok(owner.commit("sales.orders", set_properties({"history.expire.max-snapshot-age-ms": "1"})))
    before = server.files("s3://lakehouse")

    with backup_after_its_snapshot(server, tmp_path / "backup") as backup:
        maintain(owner)
        assert rows_by_snapshot(orders) == [[2]]
        cleaned.io.delete(data_files(cleaned)[0])
        ok(owner.api("POST", f"/tables/{doomed_id}/purge"))
        eventually(lambda: server.files(doomed.location()), equals={})
    assert (backup.returncode, retained.exists()) == (0, False)

    with backup_after_its_snapshot(server, tmp_path / "killed") as backup:
        orders.io.delete(data_files(orders)[0])
        assert len(list(retained.iterdir())) == 1
        backup.kill()
    orders.io.delete(manifests(orders)[0])
    assert ((tmp_path / "killed").exists(), retained.exists()) == (False, False)

    restored = restore("sqlite", tmp_path / "backup", server)
    assert before.items() <= restored.files("s3://lakehouse").items()
    ok(owner.api("POST", f"/tables/{doomed_id}/undrop"))
    found = [rows_by_snapshot(owner.catalog().load_table(f"sales.{name}")) for name in ("orders", "cleaned", "doomed")]
    assert found == [[[0], [1], [2]], [[1, 2]], [[1, 2]]]


@pytest.mark.only_on("sqlite")
def test_a_backup_that_would_lack_files_fails_and_names_them_and_the_way_out(own_server, restore, tmp_path):
    server, file = own_server(CARBON_MASTER_KEY=MASTER_KEY), tmp_path / "backup"
    tenant = server.tenant()
    owner, lost = tenant.owner, {}
    tenant.table_with_rows("sales.sound").append(rows(3))
    for name, choose in {
        "metadata": lambda table: table.metadata_location,
        "list": lambda table: table.current_snapshot().manifest_list,
        "manifest": lambda table: manifests(table)[0],
        "data": lambda table: data_files(table)[0],
        "trashed": lambda table: data_files(table)[0],
        "garbled": lambda table: manifests(table)[0],
        "statistics": lambda table: table.location() + "/metadata/ndv.stats",
    }.items():
        lost[name] = choose(tenant.table_with_rows(f"sales.{name}"))
        server.path_of(lost[name]).unlink(missing_ok=True)
    server.path_of(lost["garbled"]).write_text("no Avro")
    sizes = {"file-size-in-bytes": 9, "file-footer-size-in-bytes": 4, "blob-metadata": []}
    current = {"snapshot-id": owner.metadata("sales.statistics")["current-snapshot-id"]}
    update = {"action": "set-statistics", "statistics": {**current, "statistics-path": lost["statistics"], **sizes}}
    ok(owner.commit("sales.statistics", {"requirements": [], "updates": [update]}))
    lost["view"] = ok(owner.create_view("sales.view"))["metadata-location"]
    server.path_of(lost["view"]).unlink()
    ok(owner.drop("sales.trashed"))

    run = server.cli("backup", file, "--data-dir", server.data_dir)
    assert (run.returncode, list(tmp_path.iterdir())) == (1, [])
    assert [name for name, path in lost.items() if f"sales.{name} " not in run.stderr or path not in run.stderr] == []
    assert "sales.sound" not in run.stderr

    flags = run.stderr.rpartition(", add ")[2].split()
    assert server.cli("backup", file, "--data-dir", server.data_dir, *flags[2:]).returncode == 1
    assert len(back_up(server, file, *flags)["damaged"]) == len(lost)
    restore("sqlite", file, server)
    assert ids_in(owner.catalog().load_table("sales.sound")) == [1, 2, 3]


@pytest.mark.only_on("sqlite")
def test_files_that_nothing_needs_do_not_stop_a_backup(own_server, tmp_path):
    server = own_server()
    tenant = server.tenant()
    server.path_of(tenant.table_with_rows().metadata.metadata_log[0].metadata_file).unlink()
    ok(tenant.owner.create("sales.staged", staged=True))
    purged_by_its_engine = tenant.table_with_rows("sales.purged")
    ok(tenant.owner.drop("sales.purged"))
    shutil.rmtree(server.path_of(purged_by_its_engine.location()))
    summary = back_up(server, tmp_path / "backup")
    assert summary["files"] == len(server.files("s3://lakehouse"))
    assert [each["table"] for each in summary["damaged"]] == [f"sales.purged in the trash of {tenant.name}"]


@pytest.mark.only_on("minio")
def test_a_restored_catalog_deletes_no_file_until_it_is_resumed(own_server, restore, tmp_path):
    server = own_server()
    tenant = server.tenant()
    doomed = tenant.table("sales.doomed")["metadata"]["location"]
    tidy = {"write.metadata.delete-after-commit.enabled": "true", "write.metadata.previous-versions-max": "1"}
    orders = tenant.table(properties=tidy)["metadata"]
    staged = ok(tenant.owner.create("sales.staged", staged=True))["metadata"]
    ok(tenant.owner.drop("sales.doomed", purge=True))
    assert "No tenant uses the built-in store" in server.cli("backup", tmp_path / "backup", env=server.env).stdout
    [trashed] = ok(tenant.owner.api("GET", "/tables?trash=true"))["tables"]
    ok(tenant.owner.api("POST", f"/tables/{trashed['id']}/undrop"))
    ok(tenant.owner.commit("sales.orders", append(orders)))
    ok(tenant.owner.commit("sales.staged", finish_staged(staged)))

    restored = restore("sqlite", tmp_path / "backup", server)
    assert "Paused" in restored.banner
    census = restored.cli("census", "--tenant", tenant.name, "--json", env=restored.env)
    found = {(each["message"].split()[0], each["type"]) for each in json.loads(census.stdout)["findings"]}
    assert found == {
        ("sales.doomed", "deletion_pending"),
        *((f"sales.{name}", "bytes_without_row") for name in ("orders", "staged")),
    }
    for value in "abc":
        ok(tenant.owner.commit("sales.orders", set_properties({"a": value})))

    age_tables(restored, 7 * DAY_SECONDS)
    await_jobs(restored, "expiry", "purge")
    assert len(server.files(doomed)) == 1
    assert len(server.files(orders["location"])) == 5
    restored.cli_json("resume", env=restored.env)
    eventually(lambda: server.files(doomed), equals={})
    eventually(lambda: restored.sql("SELECT name FROM tables WHERE stage = 'staged'"), equals=[])
    assert len(server.files(staged["location"])) == 1


def test_a_backup_says_when_it_lacks_the_built_in_store_which_can_be_copied_in_later(own_server, restore, tmp_path):
    server = own_server(CARBON_MASTER_KEY=MASTER_KEY)
    tenant = server.tenant()
    tenant.table_with_rows()
    run = server.cli("backup", tmp_path / "backup", "--data-dir", server.data_dir, "--without-store", env=server.env)
    assert "does NOT hold the built-in store" in run.stdout
    if server.postgres:
        elsewhere = server.cli("backup", tmp_path / "other", "--data-dir", tmp_path / "elsewhere", env=server.env)
        assert ("add --without-store" in elsewhere.stderr, (tmp_path / "other").exists()) == (True, False)
    restored = restore("postgresql", tmp_path / "backup", server)
    assert "without the built-in store" in restored.said
    assert "not in this replica's data folder" in message(tenant.owner.load("sales.orders"))
    shutil.copytree(server.data_dir / "store", restored.data_dir / "store", dirs_exist_ok=True)
    restored.crash_and_restart()
    assert ids_in(tenant.owner.catalog().load_table("sales.orders")) == [1, 2]


def test_nothing_is_overwritten_and_a_damaged_backup_is_refused(own_server, tmp_path):
    server, file = own_server(), tmp_path / "backup"
    tenant = server.tenant()
    back_up(server, file)
    whole = file.read_bytes()
    assert "never replaces a file" in server.cli("backup", file, "--data-dir", server.data_dir, env=server.env).stderr
    assert "There is no database" in carbon(tmp_path, "backup", tmp_path / "other").stderr
    server.stop()
    assert (
        "holds a catalog already" in server.cli("restore", file, "--data-dir", server.data_dir, env=server.env).stderr
    )
    for damaged, cause in (
        (whole[:-1], "damaged, or cut short"),
        (whole[:200] + bytes([whole[200] ^ 1]) + whole[201:], "damaged, or cut short"),
        (b"", "not a backup"),
    ):
        file.write_bytes(damaged)
        assert cause in carbon(tmp_path, "restore", file).stderr
    assert list(tmp_path.iterdir()) == [file]
    server.start()
    assert tenant.owner.namespaces() == [["sales"]]
