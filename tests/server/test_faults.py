"""Writers and transactions run through seeded faults, and then the catalog must hold exactly what it acknowledged.

CARBON_FAULTS sets how many, and CARBON_FAULT_SEED which. The seed fixes the faults and their order, not how they meet
the writers. A full disk is a limit of one byte on the size of files; if CARBON_FAULT_DISK names a folder on a small
file system, the databases are put there and it is really filled; run with -n0 then.
"""

import json
import os
import random
import resource
import signal
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
import requests
from harness.api import eventually, ok, succeeded
from harness.payloads import append, snapshot_id
from harness.proxies import DatabaseLink, StorageLink
from harness.server import Server
from harness.services import Postgres
from harness.tenant import id_of, identifier

pytestmark = pytest.mark.concurrent
FAULTS = int(os.environ.get("CARBON_FAULTS", "10"))
SEED = int(os.environ.get("CARBON_FAULT_SEED", "1"))
SMALL_DISK = os.environ.get("CARBON_FAULT_DISK")
WRITERS = 6


class Workload:
    """Each write adds one snapshot to each of up to three tables. Fresh tables keep their histories short."""

    def __init__(self, tenant, servers):
        self.tenant, self.servers = tenant, servers
        self.tables, self.writes, self.stopping = [], [], threading.Event()
        self.acknowledged = 0
        self.add_tables()

    def add_tables(self):
        names = [f"sales.t{len(self.tables) + n}" for n in range(3)]
        for name in names:
            self.tenant.table(name, headers=None)
        self.tables = self.tables + names

    def write_on(self, seed):
        chance = random.Random(seed)
        callers = [self.tenant.owner.via(server.url) for server in self.servers]
        while not self.stopping.wait(0.005):
            names, caller = chance.sample(self.tables[-3:], chance.choice([1, 1, 2, 3])), chance.choice(callers)
            with suppress(requests.RequestException):
                loads = [caller.load(name, headers=None, timeout=30) for name in names]
                if all(loads):
                    self.write(
                        {n: append(load.json()["metadata"]) for n, load in zip(names, loads, strict=True)},
                        callers,
                        chance,
                    )

    def write(self, commits, callers, chance):
        changes = [{"identifier": identifier(name), **commit} for name, commit in commits.items()]
        headers = {"Idempotency-Key": f"{chance.getrandbits(128):x}"} if chance.random() < 0.5 else None

        def send():
            caller, options = chance.choice(callers), {"headers": headers, "timeout": 30}
            with suppress(requests.RequestException):
                if len(commits) == 1:
                    return caller.commit(*next(iter(commits.items())), **options).status_code
                return caller.rest("POST", "/transactions/commit", {"table-changes": changes}, **options).status_code
            return 500

        status = send()
        if status == 500 and chance.random() < 0.7:
            status = send()
        assert status in (200, 204, 409, 500, 503), status
        verdict = {200: "acknowledged", 204: "acknowledged", 500: "unknown"}.get(status, "refused")
        self.writes.append((verdict, {name: snapshot_id(commit) for name, commit in commits.items()}))
        self.acknowledged += verdict == "acknowledged"

    def await_progress(self, writers):
        wanted = self.acknowledged + 3
        eventually(lambda: self.acknowledged, until=lambda count: count >= wanted or any(w.done() for w in writers))

    def run_through(self, faults):
        chance = random.Random(SEED)
        order = [kind for _ in range(-(-FAULTS // len(faults))) for kind in chance.sample(sorted(faults), len(faults))]
        with ThreadPoolExecutor(WRITERS) as pool:
            writers = [pool.submit(self.write_on, f"{SEED} {number}") for number in range(WRITERS)]
            try:
                for number, kind in enumerate(order, start=1):
                    self.await_progress(writers)
                    faults[kind](chance)
                    if number % 10 == 0:
                        self.await_health()
                        self.add_tables()
                self.await_progress(writers)
            finally:
                self.stopping.set()
        for writer in writers:
            writer.result()
        self.await_health()
        verdicts = Counter(verdict for verdict, _ in self.writes)
        print(f"\n{len(order)} faults {dict(Counter(order))}; writes {dict(verdicts)}")
        assert verdicts.keys() == {"acknowledged", "refused", "unknown"}
        self.check()

    def await_health(self):
        for server in self.servers:
            eventually(lambda url=server.url: requests.get(url + "/readyz"), until=succeeded)

    def check(self):
        ledger = self.tenant.ledger()
        assert [entry["seq"] for entry in ledger] == list(range(1, len(ledger) + 1))
        landed = {name: self.check_table(name, ledger) for name in self.tables}
        for verdict, snapshots in self.writes:
            there = {snapshot in landed[name] for name, snapshot in snapshots.items()}
            assert len(there) == 1, f"half applied: {snapshots}"
            assert verdict == "unknown" or there == {verdict == "acknowledged"}, f"{verdict}, yet {there}: {snapshots}"

    def check_table(self, name, ledger):
        """Gives its snapshots' ids, once the replicas, the ledger, the facts and the file all agree on them."""
        loaded, *others = (ok(self.tenant.owner.via(server.url).load(name, headers=None)) for server in self.servers)
        assert all(other == loaded for other in others)
        snapshots = loaded["metadata"]["snapshots"]
        ids = [snapshot["snapshot-id"] for snapshot in snapshots]
        assert [snapshot.get("parent-snapshot-id") for snapshot in snapshots] == [None, *ids][:-1]
        entries = [e for e in ledger if e["object_id"] == id_of(loaded) and e["type"] == "table.committed"]
        stamps = [(str(s["snapshot-id"]), s["summary"]["carbon.operation-id"]) for s in snapshots]
        assert [(entry["snapshot_id"], entry["operation_id"]) for entry in entries] == stamps
        facts = ok(self.tenant.owner.api("GET", f"/tables/{id_of(loaded)}"))["facts"]
        assert facts["snapshot_id"] == (str(ids[-1]) if ids else None)
        files = self.servers[0].files(loaded["metadata"]["location"] + "/metadata")
        assert json.loads(files[loaded["metadata-location"].rpartition("/")[2]]) == loaded["metadata"]
        return set(ids)


@pytest.fixture
def disk(tmp_path):
    with tempfile.TemporaryDirectory(dir=SMALL_DISK or tmp_path) as folder:
        yield Path(folder)


@contextmanager
def full_disk(folder, process_ids):
    def limit(size):
        for process_id in process_ids():
            with suppress(ProcessLookupError):
                resource.prlimit(process_id, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    if not SMALL_DISK:
        limit(1)
        yield
        limit(resource.RLIM_INFINITY)
        return
    with tempfile.TemporaryFile(dir=folder, buffering=0) as ballast:
        with suppress(OSError):
            while True:
                ballast.write(bytes(1 << 20))
        yield


def pause(chance, longest=0.8):
    time.sleep(chance.uniform(0.1, longest))


def freeze(server, chance):
    """At times for longer than the database lets a transaction stand still."""
    server.process.send_signal(signal.SIGSTOP)
    pause(chance, 2)
    server.process.send_signal(signal.SIGCONT)


def test_two_replicas_on_postgresql_and_minio_lose_nothing(disk, minio, keep, start_replicas):
    postgres, storage = keep(Postgres(disk)), keep(StorageLink(minio.port))
    link, database = keep(DatabaseLink(postgres.port)), postgres.create_database()
    flags = "--database-timeout-seconds", "2", "--storage-timeout-seconds", "3"
    servers = start_replicas(postgres, *flags, database=database, CARBON_DATABASE=postgres.url(database, link.port))
    servers[0].set_defaults()
    servers[0].use(minio, endpoint=storage.url)

    def restart_database(how):
        postgres.stop(how)
        postgres.start()

    def cut(how):
        link.cut_next_commit(how)
        assert link.cut.wait(60)

    def storage_errors(chance):
        storage.status = chance.choice([403, 500, 503, 507])
        pause(chance)
        storage.status = None

    def stall(proxy, chance):
        proxy.flowing.clear()
        pause(chance, 4)
        proxy.flowing.set()

    def fill_disk(chance):
        with full_disk(disk, postgres.process_ids):
            pause(chance)
        restart_database(signal.SIGQUIT)  # it panics when it cannot write its log, and may not come back by itself

    Workload(servers[0].tenant(), servers).run_through(
        {
            "kill -9": lambda chance: chance.choice(servers).crash_and_restart(),
            "database restart": lambda chance: restart_database(chance.choice([signal.SIGINT, signal.SIGQUIT])),
            "cut before COMMIT": lambda _: cut("before"),
            "cut after COMMIT": lambda _: cut("after"),
            "COMMIT arrives late": lambda _: cut("late"),
            "frozen replica": lambda chance: freeze(chance.choice(servers), chance),
            "storage errors": storage_errors,
            "storage stall": lambda chance: stall(storage, chance),
            "database stall": lambda chance: stall(link, chance),
            "full disk": fill_disk,
        }
    )


def test_one_node_on_sqlite_and_the_built_in_store_loses_nothing(disk, keep):
    server = keep(Server(disk, "--reserved-disk-bytes", "0"))

    def fill_disk(chance):
        with full_disk(disk, lambda: [server.process.pid]):
            pause(chance)

    faults = {"kill -9": lambda _: server.crash_and_restart(), "full disk": fill_disk}
    Workload(server.tenant(), [server]).run_through(faults)
