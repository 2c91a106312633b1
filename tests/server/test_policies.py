"""All that a restricted reader is and is not given."""

import json

import pyarrow as pa
import pytest
from harness.api import BAD_REQUEST, FORBIDDEN, eventually, exchange, message, ok, refusal
from harness.plans import finished
from harness.policies import (
    BY_REGION,
    NAME,
    alphanum,
    analyst,
    batch,
    customer,
    customers,
    ids_of,
    location_of,
    regional,
    regional_policy,
    rows_of,
    set_policy,
    unpacked,
)
from harness.storage import ALLOWED, DENIED, Key
from harness.tenant import Bearer, id_of, on_table, table_path
from pyiceberg.types import StringType

ON = on_table(NAME)


def reachable(principal, *places):
    """Everything that the principal is told of the table, and every byte that its key opens in these places."""
    loaded = ok(principal.load(NAME))
    client, found = Key.of(loaded["config"]).client(), {"answer": json.dumps(loaded).encode()}
    for place in (*places, loaded["metadata"]["location"]):
        prefix = place.removeprefix("s3://lakehouse/") + "/"
        if Key.of(loaded["config"]).list(place + "/") == DENIED:
            continue
        for item in client.list_objects_v2(Bucket="lakehouse", Prefix=prefix)["Contents"]:
            raw = client.get_object(Bucket="lakehouse", Key=item["Key"])["Body"].read()
            found[item["Key"]] = item["Key"].encode() + unpacked(item["Key"], raw)
    return found


@pytest.mark.also_on_minio
def test_no_byte_that_a_restricted_key_reaches_has_a_secret(tenant, owner):
    table = customers(tenant, 1, 2, 3, note="plantedproperty")
    table.append(batch(4, 5), snapshot_properties={"job": "plantedsummary"})
    with table.update_schema() as update:
        update.add_column("code", StringType())
    hidden = {"id": 6, "region": "plantedregion", "email": "x", "born": None, "code": "plantedrow"}
    deleted, leaving = (
        hidden | {"id": key, "region": "EU", "code": code} for key, code in ((7, "planteddeleted"), (8, ""))
    )
    table.append(pa.Table.from_pylist([hidden, deleted, leaving], table.schema().as_arrow()))
    owner.sql(f"DELETE FROM {NAME} WHERE id = 7")
    regional_policy(tenant)
    europe, america = analyst(tenant, "EU"), analyst(tenant, "US")
    first = location_of(europe)
    owner.sql(f"UPDATE {NAME} SET region = 'plantedregion', code = 'plantedlater' WHERE id = 8")
    places = tenant.root, tenant.root + ".projections", table.location(), location_of(america)

    found, whole = reachable(europe, *places), reachable(owner, table.location())
    assert {name.rpartition(".")[2] for name in found} == {"answer", "parquet", "avro", "json"}
    for secret in (
        "plantedproperty",
        "plantedsummary",
        "plantedregion",
        "plantedrow",
        "planteddeleted",
        "plantedlater",
        "secret1@",
    ):
        assert [name for name, data in found.items() if secret.encode() in data] == []
        assert any(secret.encode() in data for data in whole.values())
    # The search does see into manifests' bounds.
    assert any(b"secret1@" in data for name, data in whole.items() if name.endswith(".avro"))
    assert any(b"xxxxxxn@" in data for name, data in found.items() if name.endswith(".avro"))

    shown, key = ok(europe.load(NAME)), europe.key(NAME)
    assert key.get(shown["metadata-location"]) == ALLOWED
    assert location_of(europe) == first
    assert america.key(NAME).get(shown["metadata-location"]) == key.put(shown["metadata-location"]) == DENIED
    for place in places[2:]:
        assert {key.get(f"{place}/{name}") for name in tenant.server.files(place)} == {DENIED}
    [snapshot] = shown["metadata"]["snapshots"]
    summary = [snapshot["summary"][name] for name in ("total-records", "total-position-deletes", "carbon.principal")]
    assert summary == ["4", "1", "carbon:projection"]
    assert (shown["metadata"]["table-uuid"], id_of(shown)) == (
        str(table.metadata.table_uuid),
        id_of(ok(owner.load(NAME))),
    )


def test_a_change_of_policy_attribute_or_role_holds_from_the_next_request_and_for_key_refreshes(tenant, owner):
    table = customers(tenant, 1, 2)
    reader = analyst(tenant, "EU")

    def refreshed():
        return ok(reader.rest("GET", table_path(NAME) + "/credentials"))["storage-credentials"][0]["prefix"][:-1]

    tag = reader.load(NAME).headers["ETag"]
    assert refreshed() == table.location()
    regional_policy(tenant)
    assert refreshed() == location_of(reader) != table.location()
    assert reader.load(NAME, headers={"If-None-Match": tag}).status_code == 200
    assert rows_of(reader) == regional(1)
    ok(owner.api("PATCH", f"/principals/{reader.client_id}", {"attributes": {"region": "US"}}))
    assert refreshed() == location_of(analyst(tenant, "US"))
    assert rows_of(reader) == regional(2)
    ok(owner.api("PATCH", f"/principals/{reader.client_id}", {"attributes": {}}))
    for refused in (reader.load(NAME), reader.rest("GET", table_path(NAME) + "/credentials")):
        assert refusal(refused) == FORBIDDEN
        assert message(refused).startswith("The policy regions needs the attribute region")
    ok(owner.api("PATCH", "/policies/regions", {"except_roles": ["reader"]}))
    assert (refreshed(), rows_of(reader)) == (table.location(), [customer(1), customer(2)])
    assert refusal(owner.load(NAME)) == refusal(tenant.operator.load(NAME)) == FORBIDDEN
    ok(owner.api("DELETE", "/policies/regions"))
    assert ids_of(owner) == [1, 2]


def test_filters_combine_and_the_stricter_mask_wins(tenant):
    customers(tenant, *range(1, 8))
    reader = analyst(tenant, "EU")
    set_policy(tenant, BY_REGION, {"email": "show-first-4", "born": "truncate-to-month"})
    assert rows_of(reader)[0][2:] == ("secrxxn@xxxxxxx.xxx", customer(1)[3].replace(day=1))
    set_policy(tenant, "id > 2", {"email": "show-last-4", "born": "truncate-to-year"})
    set_policy(tenant, "id < 4", except_roles=["reader", "admin"])
    assert rows_of(reader) == regional(3, 5, 7)
    set_policy(tenant, masks={"email": "sha-256-global", "born": "replace-with-null"})
    assert rows_of(reader)[0] == (3, "EU", "XXXXXXXX", None)


def test_a_filter_uses_the_callers_name_groups_and_attributes(tenant, owner):
    table = tenant.owner.catalog().create_table(NAME, pa.schema({"id": pa.int64(), "who": pa.string()}))
    table.append(pa.table({"id": range(5), "who": ["ada", "north", "x' OR 'a'='a", None, "bo"]}))
    ada, bo = (
        tenant.principal(name, roles=["reader"], attributes={"also": also})
        for name, also in (("ada", []), ("bo", "x' OR 'a'='a"))
    )
    for group, member in (("north", ada), ("bosses", bo)):
        ok(owner.api("POST", "/groups", {"name": group}))
        ok(owner.api("PUT", f"/groups/{group}/principals/{member.client_id}"))
    set_policy(tenant, "who = current_user OR who IN current_groups() OR who IN attribute('also')", name="own")
    assert (ids_of(ada), ids_of(bo)) == ([0, 1], [2, 4])
    ok(owner.api("PATCH", "/policies/own", {"row_filter": "is_member('bosses') OR who <> current_user()"}))
    assert (ids_of(ada), ids_of(bo)) == ([1, 2, 4], [0, 1, 2, 3, 4])
    for text, reason in (
        ("who = attribute('also')", "a single value"),
        ("id IN attribute('also')", "not a value of type long"),
    ):
        ok(owner.api("PATCH", "/policies/own", {"row_filter": text}))
        refused = (ada if "who" in text else bo).load(NAME)
        assert (refusal(refused), reason in message(refused)) == (FORBIDDEN, True)


def test_one_who_acts_for_another_gets_what_both_may_see(tenant):
    customers(tenant, 1, 2, 3)
    regional_policy(tenant)
    person = analyst(tenant, "EU")
    for service, expected in ((tenant.owner, "2"), (analyst(tenant, "US"), "0")):
        tenant.grant(service, "ACT_AS")
        form = {"subject_token": person.token, "actor_token": service.token}
        acting = Bearer(tenant, ok(exchange(tenant.server.url, **form))["access_token"])
        assert acting.sql(f"SELECT count(*) FROM {NAME}") == [[expected]]


def test_a_policy_that_no_longer_fits_denies_with_the_reason(tenant, owner):
    table = customers(tenant, 1, 2)
    regional_policy(tenant, max_staleness_seconds=3600)
    reader = analyst(tenant, "EU")
    assert ids_of(reader) == [1]
    with table.update_schema() as update:
        update.delete_column("email")
    with table.update_schema() as update:
        update.add_column("email", StringType())
    refused = reader.load(NAME)
    assert refusal(refused) == FORBIDDEN
    assert "the policy regions cannot be applied. Its column with the field id 3 has been dropped" in message(refused)
    assert "field id 3" in ok(owner.api("GET", "/policies/regions"))["misfit"]
    mended = ok(owner.api("PATCH", "/policies/regions", {"masks": [{"column": "EMAIL", "action": "show-last-4"}]}))
    assert (mended["misfit"], mended["masks"]) == (None, [{"column": "email", "field_id": 5, "action": "show-last-4"}])
    assert rows_of(reader) == [(1, "EU", customer(1)[3], None)]


def test_a_restricted_principal_changes_nothing(tenant, owner):
    customers(tenant, 1, 2)
    ok(owner.api("POST", "/roles", {"name": "trusted"}))
    regional_policy(tenant, except_roles=["admin", "trusted"])
    writer = analyst(tenant, "EU", role="ingest")
    deeds = [
        lambda: writer.commit(NAME, {"requirements": [], "updates": []}),
        lambda: writer.api("POST", "/labels", {"on": ON, "description": "mine"}),
        lambda: writer.rename(NAME, "sales.mine"),
        lambda: writer.rest(
            "POST", table_path("sales.mine" if owner.names_in("sales") == ["mine"] else NAME) + "/unregister"
        ),
    ]
    for deed in [*deeds, lambda: writer.drop(NAME)]:
        assert (refusal(deed()), "restricted there by the policy regions" in message(deed())) == (FORBIDDEN, True)
    assert ok(writer.api("POST", "/access/own", {"on": ON}))["restricted"]
    told = ok(writer.api("POST", "/access/explain", {"on": ON, "principal": writer.client_id}))
    held = [line["privilege"] for line in told["privileges"] if line["held"]]
    assert (told["restricted_by"], held) == (["regions"], ["TABLE_READ_PROPERTIES", "TABLE_READ_DATA"])
    ok(owner.api("PUT", f"/roles/trusted/principals/{writer.client_id}"))
    for deed in deeds:
        ok(deed())


def test_plans_facts_verdicts_and_upkeep_tell_nothing_of_the_real_table(tenant, owner):
    table = customers(tenant, *range(1, 78))
    path = "/tables/" + id_of(ok(owner.load(NAME)))
    reader = tenant.principal(roles=["reader", "auditor"], attributes={"region": "EU"})
    keyless = tenant.principal(attributes={"region": "EU"})
    tenant.grant(keyless, "TABLE_READ_PROPERTIES")
    ok(owner.api("POST", "/labels", {"on": ON, "tier": "bronze"}))
    ok(owner.api("POST", path + "/checks", {"kind": "row_count", "max": 76}))
    ok(owner.api("POST", path + "/maintain", {"apply": True}))
    eventually(lambda: ok(owner.api("GET", path + "/quality"))["checks"][0]["verdict"])

    def counts(who):
        quality, described = ok(who.api("GET", path + "/quality")), ok(who.api("GET", path))
        [event] = [entry for entry in ok(who.api("GET", "/ledger"))["entries"] if entry["type"] == "check.failed"]
        return [
            described["facts"]["rows"],
            ok(who.api("GET", "/tables"))["tables"][0]["facts"]["rows"],
            ok(who.api("GET", "/facts"))["totals"]["rows"],
            described["tier"]["gaps"][0]["count"],
            quality["checks"][0]["verdict"]["count"],
            ok(who.api("GET", path + "/verdicts"))["verdicts"][0]["count"],
            event["detail"].get("count"),
            "77 rows" in str((quality, described, event, ok(who.api("GET", "/events")))) or quality["checks"][0]["max"],
            len(ok(who.api("GET", "/upkeep/runs"))["runs"]),
        ]

    assert counts(reader) == [77] * 7 + [True, 1]
    regional_policy(tenant)
    assert counts(reader) == [None] * 8 + [0]
    plan = ok(reader.rest("POST", table_path(NAME) + "/plan", {"stats-fields": ["email"]}))
    [task] = plan["file-scan-tasks"]
    assert (task["data-file"]["record-count"], table.location() in str(plan)) == (39, False)
    assert task["data-file"]["lower-bounds"]["values"][0].startswith(b"xxxxxxn".hex().upper())
    then = {"snapshot-id": table.current_snapshot().snapshot_id}
    assert refusal(reader.rest("POST", table_path(NAME) + "/plan", then)) == BAD_REQUEST
    assert counts(reader) == [39] * 3 + [None] * 5 + [0]
    assert counts(owner) == [77] * 7 + [True, 1]
    for route in ("/health", "/sizes"):
        assert refusal(reader.api("GET", path + route)) == FORBIDDEN
        ok(owner.api("GET", path + route))
    bare = ok(keyless.load(NAME))
    assert ("storage-credentials" in bare, "total-records" in str(bare), table.location() in str(bare)) == (False,) * 3
    assert refusal(keyless.rest("POST", table_path(NAME) + "/plan", {})) == FORBIDDEN


def test_a_plan_from_before_the_policy_is_gone(own_server):
    tenant = own_server("--plan-wait-ms", "0").tenant()
    customers(tenant, 1, 2)
    reader, path = analyst(tenant, "EU"), table_path(NAME) + "/plan"

    def files(plan):
        return len(eventually(lambda: ok(reader.rest("GET", f"{path}/{plan['plan-id']}")).get("file-scan-tasks")))

    before = ok(reader.rest("POST", path, {}))
    assert files(before) == 2
    regional_policy(tenant)
    assert files(ok(reader.rest("POST", path, {}))) == 1
    assert reader.rest("GET", f"{path}/{before['plan-id']}").status_code == 404


def test_upkeep_goes_on_under_a_policy(tenant, owner):
    customers(tenant, 1, 2)
    regional_policy(tenant)
    run = ok(owner.api("POST", f"/tables/{id_of(ok(owner.load(NAME)))}/maintain", {"apply": True}))
    assert finished(owner, run)["state"] == "succeeded"


def label(who, name=NAME, **fields):
    return who.api("POST", "/labels", {"on": on_table(name), **fields})


def test_a_tags_policy_follows_its_columns_and_only_an_access_manager_sheds_it(tenant, owner):
    ok(owner.create_namespace("open"))
    for name in (NAME, "sales.later", "open.elsewhere"):
        customers(tenant, 1, 2, name=name)
        ok(label(owner, name, column="region", tags=["area"]))
    ok(label(owner, column="email", tags=["PII"]))
    shared = {"on": {"namespace": ["sales"]}, "except_roles": ["admin", "ingest"]}
    ok(owner.api("POST", "/policies", shared | {"tag": "pii", "masks": [{"action": "mask-alphanum"}]}))
    made = ok(owner.api("POST", "/policies", shared | {"tag": "area", "row_filter": "area = attribute('region')"}))
    assert made["row_filter"] == BY_REGION | {"term": "area"}
    reader, steward = analyst(tenant, "US"), tenant.principal(roles=["ingest"])

    def emails():
        return [[row[2] for row in rows_of(reader, name)] for name in (NAME, "sales.later", "open.elsewhere")]

    one, two = customer(1)[2], customer(2)[2]
    assert emails() == [[alphanum(two)], [two], [one, two]]
    ok(label(steward, "sales.later", column="email", add_tags=["pii", "other"]))
    ok(label(steward, "sales.later", column="email", remove_tags=["other"]))
    assert refusal(label(steward, column="email", tags=[])) == refusal(steward.rename(NAME, "open.moved")) == FORBIDDEN
    ok(steward.rename(NAME, "sales.moved"))
    ok(steward.rename("sales.moved", NAME))
    assert emails() == [[alphanum(two)], [alphanum(two)], [one, two]]
    ok(label(owner, column="email", remove_tags=["pii"]))
    assert emails()[0] == [two]

    ok(label(owner, column="id", tags=["pii"]))
    assert "mask-alphanum is not for id" in message(reader.load(NAME))
    assert any("In sales.customers" in str(each["misfit"]) for each in ok(owner.api("GET", "/policies"))["policies"])
    ok(owner.rename(NAME, "open.moved"))
    assert ids_of(reader, "open.moved") == [1, 2]


def test_a_dropped_column_takes_its_tags_mask_with_it_and_not_its_filter(tenant, owner):
    table = customers(tenant, 1, 2)
    ok(label(owner, column="email", tags=["pii"]))
    policy = {"on": {}, "tag": "pii", "name": "pii", "except_roles": ["admin"], "masks": [{"action": "show-last-4"}]}
    ok(owner.api("POST", "/policies", policy))
    with table.update_schema() as update:
        update.delete_column("email")
    reader = tenant.principal(roles=["reader"])
    assert ids_of(reader) == [1, 2]
    ok(owner.api("PATCH", "/policies/pii", {"row_filter": "pii IS NULL"}))
    assert "field id 3 has been dropped" in message(reader.load(NAME))
    ok(label(owner, column="3", remove_tags=["pii"]))
    assert location_of(reader) == table.location()


@pytest.mark.parametrize("product", ["postgres"])
def test_a_tags_policy_holds_on_a_foreign_table(tenant, owner, origin):
    origin.refresh()
    ok(owner.api("POST", "/labels", {"on": origin.on("customers"), "column": "name", "tags": ["pii"]}))
    reader = tenant.holder_of("TABLE_READ_DATA", on={"connection": "crm"})
    query = f"SELECT count(*) FROM {origin.prefix}.customers"
    assert reader.sql(query) == [["4"]]
    body = {"on": {}, "tag": "pii", "name": "pii", "except_roles": ["admin"], "masks": [{"action": "mask-alphanum"}]}
    ok(owner.api("POST", "/policies", body))
    named = f"{query} WHERE name = 'Ada'"
    assert (reader.sql(query), reader.sql(named), owner.sql(named)) == ([["4"]], [["0"]], [["1"]])


def test_a_restricted_auditor_gets_no_count_or_value_by_way_of_another_table(tenant, owner):
    customers(tenant, 1, 2)
    regional_policy(tenant)
    tenant.table_with_rows()
    check = {"kind": "references", "columns": ["id"]}
    check["references"] = {"namespace": ["sales"], "table": "customers", "columns": ["id"]}
    owner.sql("INSERT INTO sales.orders (id) VALUES (500)")
    owner.sql(f"SELECT * FROM {NAME} WHERE email = 'planted'")
    ok(owner.api("POST", f"/tables/{id_of(ok(owner.load('sales.orders')))}/checks", check))
    eventually(lambda: tenant.ledger(type="check.failed"))
    auditor = tenant.principal(roles=["reader", "auditor"], attributes={"region": "EU"})
    for caller, is_shown in ((owner, True), (auditor, False)):
        [entry] = ok(caller.api("GET", "/ledger?type=check.failed"))["entries"]
        assert (entry["detail"].get("count") is not None) == is_shown
        statements = ok(caller.api("GET", "/sql/statements?all=true"))["statements"]
        assert (len(statements) >= 2, "planted" in str(statements)) == (True, is_shown)
