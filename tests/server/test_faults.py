"""Writers and restricted readers run through seeded faults, and then the tables must hold just what was acknowledged.

CARBON_FAULTS sets how many, and CARBON_FAULT_SEED which. The seed fixes the faults and their order, not how they meet
the writers. A full disk is a limit of one byte on the size of files; if CARBON_FAULT_DISK names a folder on a small
file system, the databases are put there and it is really filled; run with -n0 then.
"""

import os
import random
import resource
import signal
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path

import pytest
import requests
from harness.api import at_least, eventually, succeeded
from harness.background import age_leases
from harness.proxies import DatabaseLink, StorageLink
from harness.server import Server
from harness.services import Postgres
from harness.workloads.commits import Commits
from harness.workloads.door import Door

pytestmark = pytest.mark.concurrent
FAULTS = int(os.environ.get("CARBON_FAULTS", "10"))
SEED = int(os.environ.get("CARBON_FAULT_SEED", "1"))
SMALL_DISK = os.environ.get("CARBON_FAULT_DISK")
PROJECTION_FLAGS = "--projection-wait-seconds", "3", "--projection-retry-seconds", "1"


class Workload:
    """Commits, SQL writers and restricted readers, all at once. Fresh tables keep their histories short."""

    def __init__(self, tenant, servers):
        self.tenant, self.servers = tenant, servers
        self.commits, self.door = Commits(tenant, servers), Door(tenant, servers)
        self.stopping, self.threads = threading.Event(), []

    def repeat(self, step, rest_seconds, seed):
        chance = random.Random(seed)
        while not self.stopping.wait(rest_seconds):
            step(chance)

    def await_that(self, look, until):
        """Or until a thread has failed."""
        eventually(look, until=lambda seen: until(seen) or any(thread.done() for thread in self.threads))

    def await_commits(self):
        self.await_that(lambda: self.commits.acknowledged, at_least(self.commits.acknowledged + 3))

    def await_statements(self, *kinds):
        succeeded_before = self.door.succeeded.copy()
        self.await_that(lambda: self.door.succeeded - succeeded_before, lambda since: all(since[k] for k in kinds))

    def recover(self):
        """Does not wait out the leases of a lost replica's statements and builds."""
        for server in self.servers:
            eventually(lambda url=server.url: requests.get(url + "/readyz"), until=succeeded)
        age_leases(self.servers[0])

    @contextmanager
    def without_commits(self):
        """So that the next commit is a statement's."""
        self.commits.paused.set()
        yield
        self.commits.paused.clear()

    def run_through(self, faults):
        chance = random.Random(SEED)
        order = [kind for _ in range(-(-FAULTS // len(faults))) for kind in chance.sample(sorted(faults), len(faults))]
        steps = [(self.commits.write, 0.005)] * 6 + [(self.door.write, 0.05)] * 2 + [(self.door.read, 0.1)]
        self.add_tables(chance)
        with ThreadPoolExecutor(len(steps)) as pool:
            self.threads = [pool.submit(self.repeat, *step, f"{SEED} {number}") for number, step in enumerate(steps)]
            try:
                self.await_statements("write", "read")
                for number, kind in enumerate(order, start=1):
                    self.await_commits()
                    faults[kind](chance)
                    if number == 5 or FAULTS > 10:  # a short run cannot wait for an engine after each
                        self.await_statements("write")
                    if number % 10 == 0 and number < len(order):
                        self.recover()
                        self.await_statements("write", "read")
                        self.add_tables(chance)
                self.await_commits()
            finally:
                self.stopping.set()
        for thread in self.threads:
            thread.result()
        print(f"\n{len(order)} faults {dict(Counter(order))}")
        self.check()

    def add_tables(self, chance):
        self.commits.add_tables()
        self.door.add_table(chance)

    def check(self):
        self.recover()
        self.door.settle()
        ledger = self.tenant.ledger()
        assert [entry["seq"] for entry in ledger] == list(range(1, len(ledger) + 1))
        self.commits.check(ledger)
        self.door.check(ledger)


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
    flags = "--database-timeout-seconds", "2", "--storage-timeout-seconds", "3", *PROJECTION_FLAGS
    servers = start_replicas(postgres, *flags, database=database, CARBON_DATABASE=postgres.url(database, link.port))
    servers[0].set_defaults()
    servers[0].use(minio, endpoint=storage.url)
    workload = Workload(servers[0].tenant(), servers)

    def restart_database(how):
        postgres.stop(how)
        postgres.start()

    def cut(how, chance):
        with workload.without_commits() if chance.random() < 0.5 else nullcontext():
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

    workload.run_through(
        {
            "kill -9": lambda chance: chance.choice(servers).crash_and_restart(),
            "database restart": lambda chance: restart_database(chance.choice([signal.SIGINT, signal.SIGQUIT])),
            "cut before COMMIT": partial(cut, "before"),
            "cut after COMMIT": partial(cut, "after"),
            "COMMIT arrives late": partial(cut, "late"),
            "frozen replica": lambda chance: freeze(chance.choice(servers), chance),
            "storage errors": storage_errors,
            "storage stall": lambda chance: stall(storage, chance),
            "database stall": lambda chance: stall(link, chance),
            "full disk": fill_disk,
        }
    )


def test_one_node_on_sqlite_and_the_built_in_store_loses_nothing(disk, keep):
    server = keep(Server(disk, "--reserved-disk-bytes", "0", *PROJECTION_FLAGS))

    def fill_disk(chance):
        with full_disk(disk, lambda: [server.process.pid]):
            pause(chance)

    faults = {"kill -9": lambda _: server.crash_and_restart(), "full disk": fill_disk}
    Workload(server.tenant(), [server]).run_through(faults)
