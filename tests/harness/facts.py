"""Labels, lineage, checks and search, through their routes."""

from harness.api import eventually, ok
from harness.plans import table_route
from harness.tenant import on_table


def describe(principal, name="sales.orders", part="", **query):
    return principal.api("GET", table_route(principal, name) + part, params=query)


def label(principal, on="sales.orders", **fields):
    return principal.api("POST", "/labels", {"on": on_table(on) if isinstance(on, str | tuple) else on, **fields})


def search(principal, text="", **query):
    return ok(principal.api("GET", "/search", params={"q": text, **query}))


def found(principal, text="", **query):
    return [".".join([*result["namespace"], result["name"]]) for result in search(principal, text, **query)["results"]]


def edges(principal, name, direction="upstream", **query):
    """Each by the names of its two ends."""
    graph = ok(describe(principal, name, "/lineage", direction=direction, **query))
    names = {node["id"]: ".".join([*node["namespace"], node["name"]]) for node in graph["nodes"]}
    return {(names[edge["source"]], names[edge["target"]]): edge for edge in graph["edges"]}


def column_edges(principal, name, direction="upstream", **query):
    """The kind of each, by the whole names of its two columns."""
    graph = ok(describe(principal, name, "/column-lineage", direction=direction, **query))
    names = {node["id"]: ".".join([*node["namespace"], node["name"]]) for node in graph["nodes"]}
    return {
        tuple(f"{names[edge[end]]}.{edge[end + '_column']}" for end in ("source", "target")): edge["kind"]
        for edge in graph["edges"]
    }


def tags_of(principal, name):
    columns = ok(describe(principal, name, "/columns"))["columns"]
    return {column["name"]: column["tags"] for column in columns if column["tags"]}


def add_check(principal, kind, table="sales.orders", **fields):
    return principal.api("POST", table_route(principal, table) + "/checks", {"kind": kind, **fields})


def settled(principal, name="sales.orders"):
    """Once no run is waiting, with its checks by name."""
    path = table_route(principal, name) + "/quality"
    quality = eventually(lambda: ok(principal.api("GET", path)), 120, until=lambda now: not now["running"])
    return quality | {"checks": {check["name"]: check for check in quality["checks"]}}


def findings(principal, name="sales.orders"):
    checks = settled(principal, name)["checks"].items()
    return {key: (check["state"], check["verdict"]["count"], check["verdict"]["settled_by"]) for key, check in checks}
