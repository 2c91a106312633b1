"""Where a table may be."""

import pytest
from harness.api import BAD_REQUEST, FORBIDDEN, message, ok, refusal
from harness.payloads import finish_staged, set_location, set_properties
from harness.storage import ALLOWED
from harness.tenant import id_of, ids_in, rows, table_path


def commit_staged(who, location):
    metadata = ok(who.create("sales.new", staged=True))["metadata"]
    return who.commit("sales.new", finish_staged({**metadata, "location": location}))


WAYS = {
    "create": lambda who, location: who.create("sales.new", location=location),
    "stage": lambda who, location: who.create("sales.new", location=location, staged=True),
    "staged commit": commit_staged,
    "create property": lambda who, location: who.create("sales.new", properties={"write.data.path": location}),
    "set-location": lambda who, location: who.commit("sales.orders", set_location(location)),
    "data path": lambda who, location: who.commit("sales.orders", set_properties({"write.data.path": location})),
    "metadata path": lambda who, location: who.commit(
        "sales.orders", set_properties({"write.metadata.path": location})
    ),
    "view": lambda who, location: who.create_view("sales.new", location=location),
    "view set-location": lambda who, location: who.rest(
        "POST", table_path("sales.recent", "views"), set_location(location)
    ),
}


@pytest.fixture
def lake(server):
    """A tenant with an authorized path that holds one table and one stray file."""
    tenant = server.tenant()
    tenant.path = f"s3://lakehouse/lake-{tenant.name}"
    server.cli_json("tenant", "update", tenant.name, "--add-path", tenant.path + "/")
    tenant.table()
    tenant.table("sales.neighbour", location=f"{tenant.path}/group/neighbour")
    ok(tenant.owner.create_view("sales.recent"))
    server.path_of(f"{tenant.path}/used").mkdir()
    server.path_of(f"{tenant.path}/used/file").write_text("x")
    return tenant


@pytest.mark.parametrize("way", WAYS)
def test_every_way_of_asking_for_a_location_meets_the_same_rules(server, lake, way):
    before = server.files("s3://lakehouse").keys()
    for location, cause in [
        (f"{server.tenant().root}/x", "authorized paths"),
        (lake.path, "authorized paths"),
        (lake.path + "2/x", "authorized paths"),
        ("s3://other/x", "authorized paths"),
        ("file:///tmp/x", "s3://"),
        (f"{lake.path}/*", "wildcard"),
        (f"{lake.path}/a/../group/neighbour", "dot segment"),
        (f"{lake.path}/%2e%2e/x", "escape"),
        (f"{lake.path}/group", "overlaps"),
        (f"{lake.path}/group/neighbour/", "overlaps"),
        (f"{lake.path}/group/neighbour/inside", "overlaps"),
        (f"{lake.path}/used", "not empty"),
    ]:
        response = WAYS[way](lake.owner, location)
        assert refusal(response) == BAD_REQUEST
        assert cause in message(response)
    assert server.files("s3://lakehouse").keys() == before
    assert f"{lake.path}/group/neighbour2" in WAYS[way](lake.owner, f"{lake.path}/group/neighbour2/").text


@pytest.mark.parametrize("way", WAYS)
def test_a_tenant_can_have_a_refused_location_replaced(lake, way):
    lake.server.cli_json("tenant", "update", lake.name, "--replace-locations", "true")
    answer = WAYS[way](lake.owner, "file:///tmp/x")
    assert ok(answer)["metadata"]["location"].startswith(f"{lake.root}/ds_")
    assert "file:" not in answer.text


def test_a_moved_table_keeps_its_former_location_and_its_rows(lake):
    table = lake.table_with_rows("sales.moving")
    former = table.location()
    ok(lake.owner.commit("sales.moving", set_location(f"{lake.path}/new")))
    table = lake.owner.catalog().load_table("sales.moving")
    table.append(rows(3))
    assert ids_in(table) == [1, 2, 3]
    assert table.metadata_location.startswith(f"{lake.path}/new/metadata/")
    assert lake.owner.key("sales.moving").put(f"{former}/x") == ALLOWED
    assert "overlaps" in message(lake.owner.create("sales.new", location=f"{former}/inside"))
    ok(lake.owner.commit("sales.moving", set_location(former)))


def test_a_table_has_a_limited_number_of_locations(lake):
    for number in range(15):
        ok(lake.owner.commit("sales.orders", set_location(f"{lake.path}/{number}")))
    assert "max_table_locations is 16" in message(lake.owner.commit("sales.orders", set_location(f"{lake.path}/more")))
    ok(lake.owner.commit("sales.orders", set_properties({"write.data.path": f"{lake.path}/3/data"})))


def test_a_table_in_the_trash_keeps_its_location(lake):
    ok(lake.owner.drop("sales.neighbour", purge=True))
    assert "in the trash" in message(lake.owner.create("sales.neighbour", location=f"{lake.path}/group/neighbour"))


def test_only_the_operator_sets_paths_and_no_two_tenants_overlap(server, lake):
    other = server.tenant()

    def set_paths(who, *paths):
        return who.api("PATCH", "", {"authorized_paths": paths})

    free = lake.path + "-free"
    assert refusal(set_paths(other.owner, free)) == FORBIDDEN
    for path in (
        lake.path,
        f"{lake.path}/a",
        f"{lake.root}/a",
        "s3://lakehouse/dev",
        "s3://lakehouse",
        "s3://other/x",
        f"{free}/*",
    ):
        assert refusal(set_paths(other.operator, path)) == BAD_REQUEST
        body = {"name": "overlapping", "authorized_paths": [path]}
        assert refusal(server.operator.request("POST", "/api/v1/tenants", body)) == BAD_REQUEST
    assert ok(set_paths(other.operator, free))["authorized_paths"] == [free]
    assert ok(set_paths(other.operator))["authorized_paths"] == []

    in_use = set_paths(lake.operator)
    assert refusal(in_use) == BAD_REQUEST
    assert id_of(ok(lake.owner.load("sales.neighbour"))) in message(in_use)
