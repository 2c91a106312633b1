"""Writers that commit through the Iceberg API, and what their tables must hold afterwards."""

import json
import threading
from collections import Counter
from contextlib import suppress

import requests

from harness.api import ok
from harness.payloads import snapshot_id
from harness.tenant import id_of, identifier, ids_in
from harness.workloads.appends import Appender, stored


def agreed_snapshots(tenant, servers, name, ledger):
    """A table's snapshots, once the replicas, the ledger, the facts and the file all agree on them."""
    loaded, *others = (ok(tenant.owner.via(server.url).load(name, headers=None)) for server in servers)
    assert all(other == loaded for other in others)
    snapshots = loaded["metadata"]["snapshots"]
    ids = [snapshot["snapshot-id"] for snapshot in snapshots]
    assert [snapshot.get("parent-snapshot-id") for snapshot in snapshots] == [None, *ids][:-1]
    entries = [e for e in ledger if e["object_id"] == id_of(loaded) and e["type"] == "table.committed"]
    stamps = [(str(s["snapshot-id"]), s["summary"]["carbon.operation-id"]) for s in snapshots]
    assert [(entry["snapshot_id"], entry["operation_id"]) for entry in entries] == stamps
    facts = ok(tenant.owner.api("GET", f"/tables/{id_of(loaded)}"))["facts"]
    assert facts["snapshot_id"] == (str(ids[-1]) if ids else None)
    assert json.loads(stored(servers[0], loaded["metadata-location"])) == loaded["metadata"]
    return snapshots


class Commits:
    """Each write adds one snapshot, of one row, to each of up to three tables."""

    def __init__(self, tenant, servers):
        self.tenant, self.servers, self.appender = tenant, servers, Appender(servers[0])
        self.callers = [tenant.owner.via(server.url) for server in servers]
        self.tables, self.writes, self.acknowledged = [], [], 0
        self.paused = threading.Event()

    def add_tables(self):
        names = [f"sales.t{len(self.tables) + n}" for n in range(3)]
        for name in names:
            self.tenant.table(name, headers=None)
        self.tables = self.tables + names

    def write(self, chance):
        if self.paused.is_set():
            return
        names, caller = chance.sample(self.tables[-3:], chance.choice([1, 1, 2, 3])), chance.choice(self.callers)
        try:
            loads = {name: caller.load(name, headers=None, timeout=30) for name in names}
            if not all(loads.values()):
                return
            commits = {name: self.appender.prepare(load.json()["metadata"]) for name, load in loads.items()}
        except OSError:  # no answer, or a full disk
            return
        self.commit(commits, chance)

    def commit(self, commits, chance):
        changes = [{"identifier": identifier(name), **commit} for name, commit in commits.items()]
        headers = {"Idempotency-Key": f"{chance.getrandbits(128):x}"} if chance.random() < 0.5 else None

        def send():
            caller, options = chance.choice(self.callers), {"headers": headers, "timeout": 30}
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

    def check(self, ledger):
        verdicts = Counter(verdict for verdict, _ in self.writes)
        print(f"commits {dict(verdicts)}")
        assert verdicts.keys() == {"acknowledged", "refused", "unknown"}
        landed, catalog = {}, self.tenant.owner.catalog()
        for name in self.tables:
            landed[name] = {each["snapshot-id"] for each in agreed_snapshots(self.tenant, self.servers, name, ledger)}
            assert sorted(int(id) for [id] in self.tenant.owner.sql(f"FROM {name}")) == sorted(landed[name])
            assert ids_in(catalog.load_table(name)) == sorted(landed[name])
        for verdict, snapshots in self.writes:
            there = {snapshot in landed[name] for name, snapshot in snapshots.items()}
            assert len(there) == 1, f"half applied: {snapshots}"
            assert verdict == "unknown" or there == {verdict == "acknowledged"}, f"{verdict}, yet {there}: {snapshots}"
