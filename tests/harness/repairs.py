"""What each reader sees of one of the tables in upgrade/damage.py."""

from harness.api import ok
from harness.plans import health


def expected(case):
    return {"true": case.ids} | case.filters


def assert_right_through_the_door(owner, name, case):
    for where, ids in expected(case).items():
        assert [int(id) for [id] in owner.sql(f"SELECT id FROM {name} WHERE {where} ORDER BY id")] == ids, (name, where)


def is_right_in_pyiceberg(owner, name, case, planning="client"):
    """PyIceberg's own plans follow the specification, and take manifests at their word."""
    catalog = owner.catalog()
    catalog.properties["scan-planning-mode"] = planning
    table = catalog.load_table(name)
    asked = {"true": case.ids} if case.has_nanoseconds else expected(case)
    try:
        return {where: sorted(table.scan(where).to_arrow()["id"].to_pylist()) for where in asked} == asked
    except UnicodeDecodeError:
        return False


def faults_in(owner, name):
    return {kind for kind, count in ok(health(owner, name))["faults"].items() if count}
