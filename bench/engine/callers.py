"""Many callers, each of whom needs an engine of their own."""

from bench.carbon import Tenant
from bench.engine.runners import Runner, checked, door, median_ms
from bench.processes import family, private_mib, proportional_mib
from bench.stage import Stage

# What idle engines may hold of their own together, by default: twice `duckdb_memory_bytes`.
BOUND_MIB = 2048
QUERY = "SELECT k, sum(i) FROM numbers GROUP BY k"


def callers_in_turn(stage: Stage) -> None:
    tenant = Tenant(stage.deployment(), "bench", readers=stage.sized(50))
    door(tenant)("CREATE TABLE numbers AS SELECT i, i % 4 AS k FROM range(1000) AS t(i)")
    sums = [[str(k), str(sum(range(k, 1000, 4)))] for k in range(4)]
    callers = [door(tenant, headers) for headers in tenant.readers]
    held = []

    def lap(runners: list[Runner]) -> list[float]:
        """Memory is read between the statements, while all engines are idle."""
        seconds = []
        for run in runners:
            seconds.append(checked("door", run, QUERY, sums))
            engines = family(tenant.process_ids[0])[1:]
            held.append((sum(map(private_mib, engines)), len(engines)))
        return seconds

    first, alone, in_turn = lap(callers), [], []
    for _ in range(stage.options.rounds):
        alone += lap(callers[:1] * len(callers))
        in_turn += lap(callers)
    one, many, (private, processes) = median_ms(alone), median_ms(in_turn), max(held)
    shared_once = sum(map(proportional_mib, family(tenant.process_ids[0])[1:]))
    stage.report.note(
        f"A small query takes {one:.1f} ms for one caller, {many:.1f} ms for {len(callers)} in turn, and "
        f"{median_ms(first):.1f} ms as a caller's first. At their peak {processes} engines hold {private:.0f} MiB "
        f"of their own together; at the end they hold {shared_once:.0f} MiB with the pages that they share."
    )
    stage.report.at_most("50 callers in turn: times one caller's median", many / one, 2)
    stage.report.at_most("50 callers in turn: MiB of all engines together", private, BOUND_MIB)
