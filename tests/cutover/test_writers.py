"""Writers go on through two replicas while many tables change hands, and lose nothing."""

import random
import signal
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

from harness.api import at_least, eventually, ok
from harness.cutover import WAREHOUSE, Cutover, age_holds, await_kill, snapshots_in
from harness.payloads import append, snapshot_id
from harness.sizes import sizes
from harness.tenant import ids_in, rows

REAL = "lake.real"


def append_until(stop, writer, names, seed):
    """Gives the snapshots of each table by the status of their commit."""
    chance, sent = random.Random(seed), defaultdict(lambda: defaultdict(set))
    while not stop.wait(0.03):
        commit = append(writer.metadata(name := chance.choice(names)))
        sent[writer.commit(name, commit).status_code][name].add(snapshot_id(commit))
    return sent


def append_rows_until(stop, writer):
    """PyIceberg, which tries nothing again: any failure would show."""
    table, count = writer.catalog().load_table(REAL), 0
    while not stop.wait(0.2):
        table.append(rows(count := count + 1))
    return count


@sizes("count", 30, 100)
def test_no_acknowledged_commit_is_lost(start_replicas, postgres, minio, upstream, gateway, count):
    names = [f"lake.r{number % 5}.d{number % 4}.t{number}" for number in range(count - 1)]
    first, second = start_replicas(postgres)
    first.set_defaults()
    first.use(minio)
    tenant = first.tenant(allowed_hosts=[gateway.host], authorized_paths=[WAREHOUSE])
    for name in names:
        upstream.table(name)
    upstream.table_with_rows(REAL, (0,))
    cutover, writer, stop = Cutover(first, tenant), tenant.principal(roles=["editor"]), threading.Event()
    assert cutover("front", "--upstream", gateway.url)["fronted"] == count

    def still_with(authority):
        tables = ok(tenant.operator.api("GET", "/cutover/tables", params={"limit": 1000}))["tables"]
        return sum(table["authority"] == authority for table in tables)

    def commits():
        return len(tenant.ledger(type="table.committed"))

    def kill_midway_and_finish(step, authority):
        def kill_at_a_tenth(request):
            """The handover waits for this request, so it cannot end unseen."""
            if still_with(authority) <= 0.9 * count:
                process.kill()
            return request.send()

        gateway.on(r"DELETE .*/tables/t\d|POST .*/register$", kill_at_a_tenth)
        process = cutover.start(step)
        assert process.wait(200) == -signal.SIGKILL
        gateway.rules.clear()
        assert 0 < still_with(authority) < count
        cutover(step)
        assert still_with(authority) == 0

    with ThreadPoolExecutor() as pool:
        writers = [
            pool.submit(append_until, stop, writer.via(each.url), names, each.url == first.url)
            for each in (first, second)
        ]
        real = pool.submit(append_rows_until, stop, writer)
        try:
            for step, authority in [("apply", "upstream"), ("rollback", "carbon"), ("apply", "upstream")]:
                eventually(commits, until=at_least(commits() + 20))
                kill_midway_and_finish(step, authority)
        finally:
            stop.set()

    sent = [each.result() for each in writers]
    assert all(each.keys() <= {200, 409} for each in sent)
    assert ids_in(writer.catalog().load_table(REAL)) == list(range(real.result() + 1))
    acknowledged = {name: sent[0][200][name] | sent[1][200][name] for name in names}
    assert {name: snapshots_in(writer.metadata(name)) for name in names} == acknowledged
    assert len(tenant.ledger(type="table.committed")) == sum(map(len, acknowledged.values())) + real.result()
    assert cutover("shadow") == {"bypasses": [], "moved": [], "unanswered": [], "problems": []}
    cutover("rollback")
    assert {name: snapshots_in(upstream.metadata(name)) for name in names} == acknowledged


def test_a_server_that_dies_between_drop_and_register_loses_nothing(server, upstream, gateway, fronted, cutover):
    owner, name = fronted.owner, "sales.orders"
    cutover("apply")
    ok(owner.commit(name, before := append(owner.metadata(name))))
    gateway.on("POST .*/sales/register", lambda _: server.stop(signal.SIGKILL), once=True)
    cutover.refused("rollback")
    await_kill(server)
    age_holds(server, 9)  # of 10
    server.start()
    assert upstream.names_in("sales") == []

    ok(owner.commit(name, after := append(owner.metadata(name))))  # it waits until the hold has lapsed
    assert cutover("rollback")["rolled_back"] == 1
    assert snapshots_in(upstream.metadata(name)) == {snapshot_id(before), snapshot_id(after)}
