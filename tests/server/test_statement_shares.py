"""One caller cannot take all of a tenant's slots or queue, nor one statement the disk."""

import shutil
import tempfile
from pathlib import Path

import pytest
from harness.api import UNAVAILABLE, containing, eventually, exchange, message, ok, refusal
from harness.facts import add_check
from harness.server import Server
from harness.statements import ENDLESS
from harness.tenant import Bearer, ids_in, on_table, rows

MIB = 1 << 20


def unfinished(tenant):
    listed = ok(tenant.owner.api("GET", "/sql/statements", params={"all": "true", "limit": 200}))["statements"]
    return [each for each in listed if not each["ended_at"]]


def running(tenant):
    return [(each["principal"], each["acting_for"]) for each in unfinished(tenant) if each["started_at"]]


@pytest.fixture
def tenant(server):
    """Whose statements end with the test, newest first, so that none starts for nothing."""
    tenant = server.tenant()
    yield tenant
    for each in unfinished(tenant):
        ok(tenant.owner.api("POST", f"/sql/statements/{each['statement_id']}/cancel"))


def flood(caller):
    """Sends long statements until one is refused, and gives how many were taken."""
    for taken in range(101):
        if (answer := caller.submit(ENDLESS, wait_timeout="0s")).status_code != 200:
            assert (refusal(answer), "max_tenant_statements is 100" in message(answer)) == (UNAVAILABLE, True)
            return taken
    raise AssertionError("none was refused")


def goes_on(caller):
    return caller.start("SELECT 1").wait().state == "SUCCEEDED"


@pytest.mark.concurrent
def test_principals_that_flood_the_queue_leave_slots_and_places_for_the_others(tenant, owner):
    first, second = tenant.principal(), tenant.principal()
    assert flood(first) == 66
    eventually(lambda: running(tenant), equals=[(first.client_id, None)] * 2)
    assert goes_on(owner)
    assert flood(second) == 22
    eventually(lambda: running(tenant), until=containing((second.client_id, None)))
    assert goes_on(owner)
    assert len(running(tenant)) == 3


@pytest.mark.only_on("sqlite")
def test_a_statement_for_a_person_counts_against_both_the_service_and_the_person(tenant, owner):
    service, ada, bo, cy = (tenant.principal() for _ in range(4))
    tenant.grant(service, "ACT_AS")

    def acting_for(person):
        token = ok(exchange(service.url, actor_token=service.token, subject_token=person.token))["access_token"]
        return Bearer(tenant, token)

    assert flood(acting_for(ada)) == 44
    assert goes_on(acting_for(bo))
    assert flood(ada) == 22
    assert flood(acting_for(bo)) == 5
    assert [flood(caller) for caller in (acting_for(cy), service)] == [2, 1]
    assert goes_on(owner)


@pytest.mark.only_on("sqlite")
def test_checks_count_against_their_owner(own_server):
    tenant = own_server().tenant()  # a check whose statement is canceled runs again, so these end only with the server
    owner, editor = tenant.owner, tenant.principal()
    for name in ("sales.a", "sales.b"):
        tenant.table_with_rows(name)
        tenant.grant(editor, "TABLE_WRITE_DATA", on_table(name))
        ok(
            add_check(
                editor, "sql", table=name, predicate="levenshtein(repeat('a', 999999 + id), repeat('b', 999999)) > 0"
            )
        )
    eventually(lambda: len(running(tenant)), equals=2)
    waiting = [editor.start(ENDLESS) for _ in range(2)]
    assert goes_on(owner)
    assert [each.poll().state for each in waiting] == ["PENDING"] * 2
    for each in waiting:
        each.cancel()


@pytest.mark.only_on("sqlite")
def test_a_freed_slot_goes_to_the_principal_whose_turn_it_is(own_server):
    tenant = own_server("--max-tenant-running-statements", "1").tenant()
    greedy = tenant.principal()
    first, second = greedy.start(ENDLESS).running(), greedy.start(ENDLESS)
    patient = tenant.owner.start("SELECT 1")
    assert patient.state == "PENDING"
    first.cancel()
    assert patient.wait().state == "SUCCEEDED"
    second.running().cancel()


@pytest.fixture
def quiet_disk(tmp_path):
    """If it can, on a file system whose free room other programs hardly change."""
    roomy = Path("/dev/shm").is_dir() and shutil.disk_usage("/dev/shm").free > 1024 * MIB
    with tempfile.TemporaryDirectory(dir="/dev/shm" if roomy else tmp_path) as folder:
        yield Path(folder)


def test_sorts_that_spill_on_a_nearly_full_disk_fail_alone_and_leave_its_reserve(quiet_disk, keep):
    reserved = shutil.disk_usage(quiet_disk).free - 400 * MIB
    server = keep(Server(quiet_disk, "--reserved-disk-bytes", str(reserved), "--duckdb-memory-bytes", str(128 * MIB)))
    tenant, table = server.tenant(), server.tenant().table_with_rows(ids=[0])
    sort = "SELECT max(n) FROM (SELECT row_number() OVER (ORDER BY hash(i), hash(i + 1)) AS n FROM range({}) AS t(i))"
    sorts = [tenant.principal().start(sort.format(10**9)) for _ in range(3)]
    written, least_free = [0], shutil.disk_usage(quiet_disk).free
    while not all(each.poll().answer["ended_at"] for each in sorts):
        least_free = min(least_free, shutil.disk_usage(quiet_disk).free)
        written.append(len(written))
        table.append(rows(written[-1]))
    for each in sorts:
        each.fails("RESOURCE_EXHAUSTED", "reserved_disk_bytes")
    assert reserved <= least_free < reserved + 350 * MIB
    assert ids_in(table) == written
    eventually(server.workers, equals=set())
    assert tenant.owner.sql(sort.format(6_000_000)) == [["6000000"]]
