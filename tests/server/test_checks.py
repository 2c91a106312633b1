"""`carbon doctor` and `carbon census`."""

import json
import uuid

import pytest
from harness.api import FORBIDDEN, eventually, ok, refusal
from harness.proxies import StorageLink
from harness.r2 import R2
from harness.services import Minio
from harness.tenant import id_of, rows, table_path


def census(server, *flags):
    run = server.cli("census", "--json", *flags)
    findings = json.loads(run.stdout)["findings"]
    assert run.returncode == bool(findings), run.stderr
    return sorted((finding["type"], finding["object"]) for finding in findings)


@pytest.mark.also_on_minio
def test_the_doctor_passes_a_sound_deployment_and_leaves_nothing(server, tenant):
    checks = server.cli_json("doctor", "--tenant", tenant.name)
    assert {check["result"] for check in checks} == {"ok"}
    assert sum("AccessDenied" in check["check"] for check in checks) == 6
    assert tenant.owner.namespaces() == [["sales"]]
    assert [found["name"] for found in ok(tenant.owner.api("GET", "/principals"))["principals"]] == ["owner"]
    eventually(lambda: server.files(tenant.root), equals={})


def test_the_doctor_fails_a_store_that_has_come_loose_or_refuses_for_another_reason(own_server, keep):
    server, r2 = own_server(), keep(R2())
    ok(server.operator.request("POST", "/api/v1/storage", r2.profile()))
    tenant = server.tenant(storage="r2")

    def failures():
        run = server.cli("doctor", "--tenant", tenant.name, "--json")
        reasons = [check["reason"] for check in json.loads(run.stdout) if check["result"] != "ok"]
        assert run.returncode == bool(reasons)
        return reasons

    assert failures() == []
    r2.denial = 403, "SignatureDoesNotMatch"
    assert failures() == ["the answer was not AccessDenied but SignatureDoesNotMatch: No"] * 6
    r2.denial, r2.covers = (403, "AccessDenied"), lambda *_: True
    assert failures() == ["it was allowed"] * 4
    assert tenant.owner.namespaces() == [["sales"]]


def test_the_census_finds_each_kind_at_any_depth_and_changes_nothing(own_server):
    server = own_server()
    tenant = server.tenant(authorized_paths=["s3://lakehouse/lake"])
    owner = tenant.owner
    ok(owner.create_namespace("a.b.c"))
    deep, unrecorded = tenant.table_with_rows("a.b.c.deep"), tenant.table_with_rows("sales.unrecorded")
    outside = tenant.table("sales.outside", location="s3://lakehouse/lake/x/outside")
    moved = tenant.table_with_rows("sales.moved")
    ok(owner.rest("POST", table_path("sales.moved") + "/unregister"))
    ok(owner.register("sales.moved", moved.metadata_location))
    owner.catalog().load_table("sales.moved").append(rows(3))
    ok(owner.create_view("sales.view"))
    ok(owner.create("sales.staged", staged=True))
    for number in range(100):  # so that there is a second page
        tenant.table(f"sales.t{number}", headers=None)
    ok(owner.drop("sales.t0"))
    assert server.cli_json("census") == {"tenants": 2, "tables": 106, "findings": []}

    server.path_of(deep.current_snapshot().manifest_list).unlink()
    strays = [f"{tenant.root}/stray", "s3://lakehouse/lake/x/stray", f"s3://lakehouse/dev/w_{uuid.uuid4().hex}"]
    for place in strays:
        server.path_of(place + "/data").mkdir(parents=True)
        server.path_of(place + "/data/file").write_text("x")
    ok(owner.api("POST", "/grants", {"role": "reader", "privilege": "TABLE_DROP", "on": {}}))
    server.sql("DELETE FROM ledger WHERE snapshot_id = ?", unrecorded.current_snapshot().snapshot_id)
    server.sql("UPDATE tenants SET authorized_paths = ? WHERE name = ?", '["s3://lakehouse/lake/x/stray"]', tenant.name)
    server.crash_and_restart()

    before = tenant.ledger(), server.files("s3://lakehouse")
    assert census(server) == [
        *sorted(("bytes_without_row", place) for place in (strays[0], strays[1] + "/data", strays[2])),
        ("outside_paths", id_of(outside)),
        ("role_differs", None),
        ("row_without_bytes", id_of(ok(owner.load("a.b.c.deep")))),
        ("snapshot_without_entry", id_of(ok(owner.load("sales.unrecorded")))),
    ]
    assert (tenant.ledger(), server.files("s3://lakehouse")) == before
    assert census(server, "--tenant", "default") == []


def test_what_the_census_cannot_look_at_is_a_finding(own_server, keep, tmp_path):
    minio = keep(Minio(tmp_path))
    server, link = own_server(), keep(StorageLink(minio.port))
    server.use(minio, endpoint=link.url)
    tenant = server.tenant(env=f"e{uuid.uuid4().hex[:8]}")
    tenant.table_with_rows()
    assert census(server) == []
    stray = f"dev/w_{uuid.uuid4().hex}"  # the built-in store has a bucket of the same name
    minio.client.put_object(Bucket=minio.bucket, Key=f"{stray}/file")
    assert census(server) == [("bytes_without_row", f"s3://lakehouse/{stray}")]
    link.status = 403
    assert [kind for kind, _ in census(server)] == ["not_looked_at"] * 4
    assert census(server, "--tenant", "absent") == [("not_looked_at", None)]

    assert refusal(tenant.owner.api("GET", "/census")) == FORBIDDEN
    env = {"CARBON_CLIENT_ID": tenant.owner.client_id, "CARBON_CLIENT_SECRET": tenant.owner.secret}
    assert "needs TENANT_MANAGE" in server.cli("census", env=env).stderr
