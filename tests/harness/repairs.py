"""What each reader sees of one of the tables in upgrade/damage.py."""

from harness.api import ok
from harness.plans import health


def expected(case):
    return {"true": case.ids} | case.filters


def through_the_door(owner, name, case):
    return {
        where: [int(id) for [id] in owner.sql(f"SELECT id FROM {name} WHERE {where} ORDER BY id")]
        for where in expected(case)
    }


def by_pyiceberg(owner, name, case, planning="client"):
    """PyIceberg's own plans follow the specification, and take manifests at their word."""
    catalog = owner.catalog()
    catalog.properties["scan-planning-mode"] = planning
    table = catalog.load_table(name)
    try:
        return {where: sorted(table.scan(where).to_arrow()["id"].to_pylist()) for where in expected(case)}
    except UnicodeDecodeError as error:
        return error


def faults_in(owner, name):
    return {kind for kind, count in ok(health(owner, name))["faults"].items() if count}
