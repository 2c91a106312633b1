"""The life of a projection: when it is built, how long a load waits, and when it goes."""

import hashlib
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import time
from decimal import Decimal

import pyarrow as pa
import pytest
import requests
from harness.api import (
    FORBIDDEN,
    NO_TABLE,
    UNAUTHENTICATED,
    UNAVAILABLE,
    containing,
    eventually,
    message,
    ok,
    refusal,
    succeeded,
)
from harness.background import DAY_SECONDS, await_jobs, await_poll
from harness.policies import (
    BY_REGION,
    NAME,
    analyst,
    batch,
    builds,
    customers,
    ids_of,
    location_of,
    projections,
    regional_policy,
    rows_of,
    set_policy,
)
from harness.statements import ENDLESS
from harness.storage import ALLOWED, DENIED, Key
from harness.tables import name_as_data
from harness.tenant import id_of, on_table, table_path
from pyiceberg.expressions import EqualTo
from pyiceberg.types import StringType

KEPT_UP = ("--projection-keep-up-seconds", "3600")


def states(tenant):
    return [each["state"] for each in projections(tenant)]


def force_rebuild(table):
    table.delete("id = 3")
    with table.update_schema() as update:
        update.add_column("note", StringType())


@contextmanager
def engines_frozen(server):
    frozen = server.workers()
    assert frozen
    for process in frozen:
        os.kill(process, signal.SIGSTOP)
    try:
        yield frozen
    finally:
        for process in frozen:
            with suppress(ProcessLookupError):
                os.kill(process, signal.SIGCONT)


def test_one_is_built_and_caught_up_only_when_a_load_asks(tenant):
    table = customers(tenant, 1, 2)
    customers(tenant, 1, 2, name="sales.common")
    regional_policy(tenant)
    set_policy(tenant, "id > 1", table="sales.common")
    readers = [analyst(tenant, region) for region in ("EU", "EU", "US")]
    places = [location_of(reader) for reader in readers]
    assert places[0] == places[1] != places[2]
    table.append(batch(3, 5, 6))
    table.delete("id = 1")
    assert (ids_of(readers[0]), sorted(states(tenant))) == ([3, 5], ["ready", "stale"])
    assert (builds(tenant), location_of(readers[1])) == (["built", "built", "extended"], places[0])


@pytest.mark.only_on("sqlite")
def test_one_in_use_can_be_kept_up_but_not_while_older_data_will_do(own_server):
    tenant = own_server(*KEPT_UP).tenant()
    patient, eager = (customers(tenant, 1, 2, name=f"sales.{name}") for name in ("patient", "eager"))
    set_policy(tenant, BY_REGION, table="sales.patient", max_staleness_seconds=3600)
    set_policy(tenant, BY_REGION, table="sales.eager")
    reader = analyst(tenant, "EU")
    assert ids_of(reader, "sales.patient") == ids_of(reader, "sales.eager") == [1]
    for table in (patient, eager):
        table.append(batch(3))
    eventually(lambda: {each["name"]: each["rows"] for each in projections(tenant)}, equals={"patient": 1, "eager": 2})
    assert (ids_of(reader, "sales.patient"), builds(tenant)) == ([1], ["built", "built", "extended"])
    assert reader.sql("SELECT count(*) FROM sales.patient") == [["2"]]


def test_rights_to_metadata_alone_start_no_build(tenant):
    customers(tenant, 1, 2)
    regional_policy(tenant)
    looker = tenant.principal(attributes={"region": "EU"})
    tenant.grant(looker, "TABLE_READ_PROPERTIES", on_table(NAME))
    table = looker.catalog().load_table(NAME)
    assert (table.schema().column_names, projections(tenant)) == (["id", "region", "email", "born"], [])
    with pytest.raises(OSError):  # noqa: PT011 - it must not pass for an empty table
        table.scan().to_arrow()
    tenant.grant(looker, "TABLE_READ_DATA", on_table(NAME))
    assert ids_of(looker) == [1]


def test_an_empty_table_and_a_reader_with_no_rows_get_an_empty_projection(tenant):
    table = customers(tenant)
    regional_policy(tenant)
    europe, nowhere = analyst(tenant, "EU"), analyst(tenant, "Mars")
    assert ids_of(europe) == ids_of(nowhere) == []
    for number in (1, 3):
        table.append(batch(number))
    assert (ids_of(europe), ids_of(nowhere), nowhere.sql(f"SELECT * FROM {NAME}")) == ([1, 3], [], [])
    first = table.snapshots()[0].snapshot_id
    table.manage_snapshots().rollback_to_snapshot(first).commit()
    assert ids_of(europe) == [1]


def test_a_load_waits_a_bounded_time_and_a_policy_may_allow_older_data(own_server):
    server = own_server("--projection-wait-seconds", "1", *KEPT_UP)
    tenant = server.tenant()
    table = customers(tenant, 1, 2)
    regional_policy(tenant)
    reader = analyst(tenant, "EU")
    eventually(lambda: reader.load(NAME), until=succeeded)
    with engines_frozen(server):
        table.append(batch(3))
        eventually(lambda: states(tenant), equals=["building"])
        for refused in (reader.load(NAME), reader.rest("GET", table_path(NAME) + "/credentials")):
            assert (refusal(refused), refused.headers["Retry-After"]) == (UNAVAILABLE, "2")
            assert "projection of sales.customers has been in the making for" in message(refused)
        assert (states(tenant), ids_of(tenant.owner)) == (["building"], [1, 2, 3])
        ok(tenant.owner.api("PATCH", "/policies/regions", {"max_staleness_seconds": 3600}))
        assert ids_of(reader) == [1]
        ok(tenant.owner.api("PATCH", "/policies/regions", {"max_staleness_seconds": 1}))
        assert refusal(reader.load(NAME)) == UNAVAILABLE
    eventually(lambda: reader.load(NAME), until=succeeded)
    assert ids_of(reader) == [1, 3]


def test_builds_have_slots_of_their_own(own_server):
    tenant = own_server("--max-running-statements", "1").tenant()
    customers(tenant, 1, 2)
    regional_policy(tenant)
    endless = tenant.owner.start(ENDLESS).running()
    assert ids_of(analyst(tenant, "EU")) == [1]
    endless.cancel()


@pytest.mark.only_on("sqlite")
def test_a_builds_token_reaches_its_source_and_target_and_only_while_it_runs(own_server):
    server = own_server(*KEPT_UP)
    tenant = server.tenant()
    table, other = customers(tenant, 1, 2), tenant.table_with_rows()
    set_policy(tenant, "id > 1")
    assert ids_of(tenant.principal(roles=["reader"])) == [2]
    token = f"engine.{tenant.prefix[2:]}.{'0' * 64}"

    def call(method, path, **options):
        return requests.request(method, server.url + path, headers={"Authorization": f"Bearer {token}"}, **options)

    tables = f"/api/engine/builds/v1/{tenant.prefix}/namespaces/build/tables/"
    assert refusal(call("GET", tables + "source")) == UNAUTHENTICATED
    with engines_frozen(server):
        table.append(batch(3))
        eventually(lambda: server.sql("SELECT 1 FROM demands WHERE session_id IS NOT NULL"))
        # No token is ever shown, so the build is given one that is known.
        server.sql("UPDATE demands SET session_id = ?", hashlib.sha256(token.encode()).hexdigest()[:32])
        source, target = (ok(call("GET", tables + name)) for name in ("source", "target"))
        reads, writes, place = Key.of(source["config"]), Key.of(target["config"]), target["metadata"]["location"]
        assert reads.get(table.metadata_location) == writes.put(place + "/x") == ALLOWED
        assert reads.put(table.location() + "/x") == reads.get(other.metadata_location) == DENIED
        assert writes.get(table.metadata_location) == writes.put(other.location() + "/x") == DENIED
        renewed = ok(call("GET", target["config"]["client.refresh-credentials-endpoint"].removeprefix(server.url)))
        assert renewed["storage-credentials"][0]["prefix"] == place + "/"
        assert refusal(call("GET", tables + "orders")) == NO_TABLE
        assert refusal(call("POST", tables + "source", json={"requirements": [], "updates": []})) == FORBIDDEN
        for path in (f"/api/iceberg/v1/{tenant.prefix}{table_path(NAME)}", f"/api/v1/tenants/{tenant.name}/tables"):
            assert refusal(call("GET", path)) == UNAUTHENTICATED
        assert refusal(tenant.owner.request("GET", tables + "source")) == UNAUTHENTICATED
    eventually(lambda: call("GET", tables + "source").status_code, equals=401)


def test_a_manifest_cannot_bring_another_tables_rows_into_a_projection(tenant):
    table, private = customers(tenant, 1), customers(tenant, 3, name="sales.private")
    for name in ("sales.private", NAME):
        set_policy(tenant, "id > 0", table=name)
    reader = tenant.principal(roles=["reader"])
    assert (ids_of(reader, "sales.private"), ids_of(reader)) == ([3], [1])
    name_as_data(table, next(iter(private.scan().plan_files())).file.file_path)
    refused = reader.load(NAME)
    assert (refusal(refused), "could not build it" in message(refused)) == (UNAVAILABLE, True)
    [failed] = [each for each in projections(tenant) if each["state"] == "failed"]
    assert "Storage refused a read" in failed["error"]
    assert private.location() not in message(refused)


def test_an_engine_that_is_down_is_named_and_the_build_is_tried_again(own_server):
    tenant = own_server("--projection-retry-seconds", "1").tenant(engine="spark")
    customers(tenant, 1, 2)
    regional_policy(tenant)
    reader = analyst(tenant, "EU")
    refused = reader.load(NAME)
    assert (refusal(refused), "The engine spark" in message(refused)) == (UNAVAILABLE, True)
    ok(tenant.operator.api("PATCH", "", {"engine": "duckdb"}))
    eventually(lambda: reader.load(NAME), until=succeeded)
    assert (ids_of(reader), projections(tenant)[0]["error"]) == ([1], None)


def test_what_is_idle_replaced_or_dropped_is_deleted(own_server):
    server = own_server("--projection-idle-seconds", str(2 * DAY_SECONDS))
    tenant = server.tenant()
    table, root = customers(tenant, 1, 2, 3), tenant.root + ".projections"
    regional_policy(tenant)
    europe, america = analyst(tenant, "EU"), analyst(tenant, "US")
    idle, replaced = location_of(america), location_of(europe)

    def let_a_day_pass():
        await_poll(server, "builds")  # it stores the latest uses
        server.sql(f"UPDATE demands SET used_ms = used_ms - {DAY_SECONDS * 1000}")

    def files_once_keys_have_expired(*places):
        server.sql("UPDATE projection_places SET expires_ms = 1 WHERE expires_ms IS NOT NULL")
        return [name for place in places for name in server.files(place)]

    let_a_day_pass()
    force_rebuild(table)
    assert ids_of(europe) == [1]
    let_a_day_pass()
    eventually(lambda: [each["row_filter_text"] for each in projections(tenant)], equals=["region = 'EU'"])
    await_jobs(server, "idle-projections", "projection-files")
    assert all(map(server.files, (idle, replaced)))
    eventually(lambda: files_once_keys_have_expired(idle, replaced), equals=[])
    assert ids_of(europe) == [1]
    assert ids_of(america) == [2]
    assert ok(tenant.operator.request("GET", "/api/v1/census"))["findings"] == []
    identity = id_of(ok(europe.load(NAME)))
    ok(tenant.owner.drop(NAME))
    eventually(lambda: files_once_keys_have_expired(root), equals=[])
    ok(tenant.owner.api("POST", f"/tables/{identity}/undrop", {}))
    assert ids_of(europe) == [1]


def test_the_quota_gives_up_what_is_not_in_use_and_then_refuses(own_server):
    server = own_server("--projection-retry-seconds", "1")
    tenant = server.tenant()
    table = customers(tenant, 1, 2, 3, 4)
    set_policy(tenant, BY_REGION)
    europe, america = analyst(tenant, "EU"), analyst(tenant, "US")
    first = location_of(europe)
    server.flags += "--max-tenant-projection-bytes", str(projections(tenant)[0]["bytes"] * 3 // 2)
    server.crash_and_restart()
    assert location_of(europe) == first
    force_rebuild(table)
    assert ids_of(europe) == [1]
    eventually(lambda: server.files(first), equals={})
    refused = america.load(NAME)
    assert (refusal(refused), "max_tenant_projection_bytes" in message(refused)) == (UNAVAILABLE, True)

    def load_once_the_other_is_out_of_use():
        server.sql("UPDATE demands SET used_ms = used_ms - 2000000")
        return america.load(NAME)

    eventually(load_once_the_other_is_out_of_use, until=succeeded)
    assert (ids_of(america), [each["row_filter_text"] for each in projections(tenant)]) == ([2, 4], ["region = 'US'"])


@pytest.mark.concurrent
def test_readers_on_two_replicas_see_each_commit_and_a_lost_build_is_taken_over(postgres, minio, start_replicas):
    first, second = start_replicas(postgres, *KEPT_UP)
    first.set_defaults()
    first.use(minio)
    tenant = first.tenant()
    table = customers(tenant, 1, 2)
    regional_policy(tenant)
    reader = analyst(tenant, "EU")

    def rows_at(server):
        return reader.via(server.url).metadata(NAME)["snapshots"][0]["summary"]["total-records"]

    with ThreadPoolExecutor(6) as pool:
        for count in range(1, 5):
            assert set(pool.map(rows_at, [first, second] * 3)) == {str(count)}
            table.append(batch(2 * count + 1))
    assert (rows_at(second), builds(tenant).count("built")) == ("5", 1)

    second.stop()
    table.append(batch(11))
    assert rows_at(first) == "6"
    with engines_frozen(first) as frozen:
        table.append(batch(13))
        eventually(lambda: states(tenant), equals=["building"])
        second.start()
        first.stop(signal.SIGKILL)
        for process in frozen:
            os.kill(process, signal.SIGKILL)
    second.sql("UPDATE jobs SET lease_ms = 1 WHERE state = 'running'")
    assert rows_at(second) == "7"


@pytest.mark.only_on("sqlite")
def test_a_build_over_the_quota_leaves_no_files(own_server):
    server = own_server("--max-tenant-projection-bytes", "100")
    tenant = server.tenant()
    customers(tenant, 1, 2)
    set_policy(tenant, BY_REGION)
    assert "max_tenant_projection_bytes" in message(analyst(tenant, "EU").load(NAME))
    eventually(lambda: server.files(tenant.root + ".projections"), equals={})


@pytest.mark.only_on("sqlite")
def test_a_partitioned_projection_finds_its_rows_by_a_value_of_any_type(tenant, owner):
    reader = tenant.principal(roles=["reader"])
    for number, value in enumerate([True, time(3), "a/b", Decimal("-1.25")]):
        data = pa.table({"id": [1, 2], "k": [value, None]})
        table = owner.catalog().create_table(f"sales.t{number}", data.schema)
        with table.update_spec() as update:
            update.add_identity("k")
        table.append(data)
        set_policy(tenant, "id > 0", table=f"sales.t{number}")
        assert rows_of(reader, f"sales.t{number}", row_filter=EqualTo("k", value)) == [(1, value)]


@pytest.mark.only_on("sqlite")
def test_many_small_extensions_end_in_a_rebuild(tenant):
    table = customers(tenant, 1)
    set_policy(tenant, BY_REGION)
    reader = analyst(tenant, "EU")
    places = {location_of(reader)}
    for number in range(3, 73, 2):
        table.append(batch(number))
        places.add(location_of(reader))
    assert (len(places), ids_of(reader)) == (2, list(range(1, 73, 2)))


@pytest.mark.only_on("sqlite")
def test_a_waiting_load_outlasts_a_change_to_another_policy(own_server):
    tenant = own_server().tenant()
    table = customers(tenant, 1, 2)
    regional_policy(tenant)
    reader = analyst(tenant, "EU")
    first = location_of(reader)
    other = set_policy(tenant, "id > 1", except_roles=["admin", "reader"])
    with ThreadPoolExecutor() as pool:
        with engines_frozen(tenant.server):
            table.append(batch(3))
            waiting = pool.submit(ids_of, reader)
            eventually(lambda: states(tenant), until=containing("building"))
            ok(tenant.owner.api("DELETE", "/policies/" + other["id"]))
        assert (waiting.result(), location_of(reader)) == ([1, 3], first)


@pytest.mark.only_on("sqlite")
def test_a_projection_ages_while_its_tag_is_off(own_server):
    tenant = own_server().tenant()
    server, owner = tenant.server, tenant.owner
    table, reader = customers(tenant, 1, 2, 3), analyst(tenant, "EU")

    def label(**edit):
        ok(owner.api("POST", "/labels", {"on": on_table(NAME), "column": "email", **edit}))

    label(add_tags=["pii"])
    policy = {"tag": "pii", "masks": [{"action": "mask-alphanum"}], "except_roles": ["admin"]}
    ok(owner.api("POST", "/policies", {"on": {}, **policy, "max_staleness_seconds": 3600}))
    assert ids_of(reader) == [1, 2, 3]
    label(remove_tags=["pii"])
    table.delete("id = 3")
    server.stop()
    an_hour_earlier = "json_set(json, '$.stale_ms', json_extract(json, '$.stale_ms') - 3600000)"
    server.sql(f"UPDATE projections SET json = {an_hour_earlier}")
    server.start()
    label(add_tags=["pii"])
    table.append(batch(5))
    assert ids_of(reader) in ([1, 2], [1, 2, 5])
