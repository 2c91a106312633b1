"""Scan planning and upkeep, through their routes."""

from harness.api import eventually, ok
from harness.background import metric
from harness.tenant import id_of, table_path


def submit(principal, name, request=None, **options):
    return principal.rest("POST", table_path(name) + "/plan", request or {}, **options)


def poll(principal, name, plan_id):
    return principal.rest("GET", f"{table_path(name)}/plan/{plan_id}")


def fetch(principal, name, task):
    return principal.rest("POST", table_path(name) + "/tasks", {"plan-task": task})


def ended(principal, name, answer):
    plan_id = answer["plan-id"] if answer["status"] == "submitted" else None
    while answer["status"] == "submitted":
        answer = ok(poll(principal, name, plan_id))
    return answer


def tasks_in(principal, name, page):
    """Those of the page and of all that it leads to, each with its `deletes`."""
    tasks = [
        task | {"deletes": [page["delete-files"][at] for at in task.get("delete-file-references", [])]}
        for task in page.get("file-scan-tasks", [])
    ]
    for task in page.get("plan-tasks", []):
        tasks += tasks_in(principal, name, ok(fetch(principal, name, task)))
    return tasks


def plan(principal, name, request=None):
    answer = ended(principal, name, ok(submit(principal, name, request)))
    assert answer["status"] == "completed", answer
    return tasks_in(principal, name, answer)


def plan_failure(principal, name):
    answer = ended(principal, name, ok(submit(principal, name)))
    assert answer["status"] == "failed", answer
    return answer["error"]["message"]


def counter(tenant, name="carbon_plans_total", **labels):
    return metric(tenant.server, name, tenant=tenant.name, **labels)


def set_policy(principal, on=None, **fields):
    return principal.api("POST", "/upkeep/policies", {"on": on or {}, **fields})


def table_route(principal, name):
    return "/tables/" + id_of(ok(principal.tenant.owner.load(name, headers=None)))


def start_upkeep(principal, name="sales.orders", apply=True):
    return principal.api("POST", table_route(principal, name) + "/maintain", {"apply": apply})


def finished(principal, run, seconds=120):
    """With its steps by name."""
    if not run["ended_at"]:
        path = f"/upkeep/runs/{run['id']}"
        run = eventually(lambda: ok(principal.api("GET", path)), seconds, until=lambda now: now["ended_at"])
    return run | {step["step"]: step for step in run["steps"]}


def maintain(principal, name="sales.orders", apply=True):
    return finished(principal, ok(start_upkeep(principal, name, apply)))


def health(principal, name="sales.orders"):
    return principal.api("GET", table_route(principal, name) + "/health")
