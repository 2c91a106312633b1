"""What a policy costs in Carbon's own SQL, where each reader has a filter of their own."""

import itertools
import statistics
import threading
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from bench import wire
from bench.carbon import Tenant
from bench.projections import SOURCE_ROWS, builds, restrict, restricted_loads, rows_sql
from bench.stage import Stage
from bench.statements import finished
from bench.wire import WrongAnswerError

TEAMS = 1000


def in_teams(stage: Stage, teams: int) -> tuple[Tenant, list[dict[str, str]]]:
    """Each team has a restricted reader, and one who is exempt. Gives the headers of those."""
    tenant = Tenant(stage.deployment(), "bench", teams)
    deployment, principals = tenant.deployment, f"{tenant.api}/principals"
    patches = [
        wire.request("PATCH", f"{principals}/r{team}", deployment.operator, {"attributes": {"team": team}})
        for team in range(teams)
    ]
    wire.spread(tenant.addresses, patches)
    tenant.call("POST", f"{tenant.api}/roles", {"name": "exempt"}, deployment.operator)
    exempt = [(principals, {"name": f"e{team}", "groups": ["analysts"], "roles": ["exempt"]}) for team in range(teams)]
    return tenant, deployment.sign_in(deployment.post_all(exempt))


def update_each_second(tenant: Tenant, table: str, rows: int, over: threading.Event) -> int:
    """Gives how many updates there were."""
    started = time.monotonic()
    for count in itertools.count(1):
        finished(tenant, f"UPDATE {table} SET plan = plan + 1 WHERE id = {count * 7919 * 127 % rows}")
        if over.wait(started + count - time.monotonic()):
            break
    return count


def own_filters(stage: Stage) -> None:
    teams, rows = stage.sized(TEAMS), stage.sized(SOURCE_ROWS)
    tenant, exempt = in_teams(stage, teams)
    table = f"{tenant.space}.customers"
    finished(tenant, f"CREATE TABLE {table} AS SELECT *, id % {teams} AS team FROM ({rows_sql(0, rows)})")
    restrict(tenant, "customers", row_filter="team = attribute('team')", except_roles=["ingest", "exempt"])
    query = f"SELECT count(*), sum(id) FROM {table}"

    def timed(team: int, text: str, headers: dict[str, str]) -> float:
        ids, started = range(team, rows, teams), time.perf_counter()
        answer = finished(tenant, text, headers)["result"]["data_array"]
        took = (time.perf_counter() - started) * 1000
        if answer != [[str(len(ids)), str(sum(ids))]]:
            raise WrongAnswerError(f"team {team} got {answer}")
        return took

    def compare(title: str, turns: Iterable[int], every: int) -> None:
        pairs = []
        for turn, team in enumerate(turns):
            took = timed(team, query, tenant.readers[team])
            if turn % every == 0:
                pairs.append((took, timed(team, f"{query} WHERE team = {team}", exempt[team])))
        restricted, by_hand = map(statistics.fmean, zip(*pairs, strict=True))
        stage.report.note(f"{title} takes {restricted:.1f} ms under the policy, and {by_hand:.1f} ms by hand.")
        stage.report.at_most(f"{title} under a policy: times its filter by hand", restricted / by_hand, 1.2)

    over, started = threading.Event(), time.monotonic()
    with ThreadPoolExecutor(1) as pool:
        updates = pool.submit(update_each_second, tenant, table, rows, over)
        try:
            compare("A query by each of 1,000 readers", range(teams), every=10)
            compare("A query in a warm session", [team % 2 for team in range(teams // 10)], every=1)
        finally:
            over.set()
    stage.report.note(f"Meanwhile the table had {updates.result()} updates in {time.monotonic() - started:.0f} s.")
    stored = tenant.call("GET", f"{tenant.api}/projections", None, tenant.deployment.operator)["projections"]
    stage.report.at_most("Projections stored for 1,000 readers", len(stored), 0)


def policies(stage: Stage) -> None:
    own_filters(stage)
    restricted_loads(stage)
    builds(stage)
