"""Writers and restricted readers at the SQL door, and what they and their tables must have seen afterwards."""

import itertools
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import requests

from harness.api import eventually, ok
from harness.policies import BY_REGION, analyst, rows_of, set_policy
from harness.statements import Statement
from harness.tenant import Principal
from harness.workloads.changes import COLUMNS, KINDS, REGIONS, Row, insert, seen_in
from harness.workloads.commits import agreed_snapshots

# What a fault or a race may make of a sound statement.
EXCUSES = {"TEMPORARILY_UNAVAILABLE", "WRITE_CONFLICT"}


@dataclass
class Sent:
    """A statement, whose text no other has."""

    principal: Principal
    table: str
    text: str
    apply: Callable | None = None  # a write's model
    region: str | None = None  # a reader's
    after_seq: int = 0  # the last commit that had been acknowledged when it was sent
    is_refused: bool = False
    answer: dict | None = None
    settled: Statement | None = None  # stays None if the server never took it

    @property
    def state(self):
        return self.settled.state if self.settled else "NOT TAKEN"


def history(principal):
    found, page = [], {"next": None}
    while True:
        page = ok(principal.api("GET", "/sql/statements", params={"after": page["next"]}))
        found += page["statements"]
        if not page["next"]:
            return found


class Door:
    """All write to the newest table, and read it. The writes' models, in the ledger's order, give its rows."""

    def __init__(self, tenant, servers):
        self.tenant, self.servers = tenant, servers
        self.readers = {region: analyst(tenant, region) for region in REGIONS}
        self.tables, self.sent, self.numbers = [], [], itertools.count()
        self.ids, self.last_seq, self.succeeded = {}, 0, Counter(write=0, read=0)

    def add_table(self, chance):
        name = f"sales.customers{len(self.tables)}"
        fields = [{"id": n, "name": c, "type": COLUMNS[c], "required": False} for n, c in enumerate(COLUMNS, start=1)]
        properties = {"format-version": chance.choice("23")} | {
            f"write.{kind}.mode": chance.choice(["merge-on-read", "copy-on-write"])
            for kind in ("update", "delete", "merge")
        }
        spec = {"fields": [{"source-id": 2, "name": "region", "transform": "identity"}][: chance.randrange(2)]}
        schema = {"type": "struct", "fields": fields}
        self.tenant.table(name, headers=None, schema=schema, properties=properties, **{"partition-spec": spec})
        set_policy(self.tenant, BY_REGION, {"email": "mask-alphanum"}, table=name)
        self.ids[name] = []
        self.tables = [*self.tables, name]

    def write(self, chance):
        table, number = self.tables[-1], next(self.numbers)
        known, new_id = self.ids[table], 2 * number
        kind = chance.choice(KINDS) if known else insert
        text, apply = kind(table, chance.choice(known[-6:]) if known else None, new_id)
        sent = Sent(self.tenant.owner, table, f"{text} -- {number}", apply=apply)
        if self.send(sent, chance, cancels=chance.random() < 0.15) and (commits := sent.answer["commits"]):
            self.last_seq = max(self.last_seq, commits[0]["seq"])
            self.succeeded["write"] += 1
            known += [new_id, new_id + 1] if kind is insert else []

    def read(self, chance):
        table, region = self.tables[-1], chance.choice(REGIONS)
        text = f"SELECT * FROM {table} -- {next(self.numbers)}"
        if self.send(Sent(self.readers[region], table, text, region=region, after_seq=self.last_seq), chance):
            self.succeeded["read"] += 1

    def send(self, sent, chance, cancels=False):
        """Whether it is known to have succeeded. One that is not is left for settle()."""
        self.sent.append(sent)
        caller, other = (sent.principal.via(chance.choice(self.servers).url) for _ in range(2))
        with suppress(requests.RequestException):
            body = {"statement": sent.text, "wait_timeout": "0s" if cancels else "10s"}
            response = caller.api("POST", "/sql/statements", body, timeout=30)
            assert response.status_code in (200, 500, 503), response.text
            assert not sent.region or "secret" not in response.text
            sent.is_refused, sent.answer = response.status_code == 503, response.json() if response.ok else None
            if cancels and sent.answer:
                time.sleep(chance.uniform(0, 0.2))
                other.api("POST", f"/sql/statements/{sent.answer['statement_id']}/cancel", timeout=30)
        return bool(sent.answer) and sent.answer["status"]["state"] == "SUCCEEDED"

    def settle(self):
        """Finds each statement in its caller's history, since its answer may have been lost, and polls it."""
        taken = [each for who in (self.tenant.owner, *self.readers.values()) for each in history(who)]
        by_text = {each["statement"]: each for each in taken}
        assert len(by_text) == len(taken)
        for sent in self.sent:
            if found := by_text.get(sent.text):
                sent.settled = Statement(sent.principal, found).poll().wait()
            assert not (sent.is_refused and sent.state == "SUCCEEDED"), sent
            if sent.answer:
                assert sent.settled, sent
                if sent.answer["ended_at"]:
                    for key in ("status", "commits"):
                        assert sent.settled.answer[key] == sent.answer[key], sent
            if sent.state in ("FAILED", "CANCELED"):
                assert not sent.settled.answer["commits"], sent.settled.answer

    def check(self, ledger):
        outcomes = Counter(
            (each.text.split()[0], each.state + ("" if each.answer or not each.settled else ", answer lost"))
            for each in self.sent
        )
        print("statements", *(f"{kind} {state}: {count};" for (kind, state), count in sorted(outcomes.items())))
        for table in self.tables:
            sent = [each for each in self.sent if each.table == table and each.settled]
            states = self.replay(table, [each for each in sent if each.apply and each.state == "SUCCEEDED"], ledger)
            for read in (each for each in sent if each.region):
                self.check_read(read, states)
            self.check_rows(table, states[max(states)])
        errors = [each.settled.answer["status"]["error"] for each in self.sent if each.state == "FAILED"]
        unexcused = {
            f"{error['error_code']}: {error['message']}" for error in errors if error["error_code"] not in EXCUSES
        }
        assert not unexcused, "\n".join(unexcused)

    def replay(self, table, writes, ledger):
        """The table's rows after each commit, by its place in the ledger. It must have those commits and no other."""

        def reported(write):
            """None if its engine was lost after the commit."""
            return None if "warning" in write.settled.answer["status"] else int(write.settled.rows()[0][0])

        landed = {}
        for write in writes:
            if commits := write.settled.answer["commits"]:
                [commit] = commits
                landed[commit["seq"]] = write
            else:
                assert reported(write) == 0, write.settled.answer
        snapshots = agreed_snapshots(self.tenant, self.servers, table, ledger)
        operations = [landed[seq].settled.answer["operation_id"] for seq in sorted(landed)]
        assert [snapshot["summary"]["carbon.operation-id"] for snapshot in snapshots] == operations
        rows, states = [], {0: []}
        for seq, write in sorted(landed.items()):
            rows, count = write.apply(rows)
            assert reported(write) in (None, count), write.settled.answer
            states[seq] = sorted(rows)
        return states

    def check_read(self, read, states):
        """It gave the reader's part of one state, which had every write that was acknowledged before it was sent."""
        assert "secret" not in str(read.settled.answer)
        if read.state == "SUCCEEDED":
            oldest = max(seq for seq in states if seq <= read.after_seq)
            allowed = [seen_in(read.region, rows) for seq, rows in states.items() if seq >= oldest]
            assert sorted(map(Row.parse, read.settled.rows())) in allowed, read.text

    def check_rows(self, table, rows):
        views = [(self.tenant.owner, rows), *((who, seen_in(region, rows)) for region, who in self.readers.items())]
        for principal, wanted in views:
            # A reader's projection may still have to catch up.
            eventually(lambda who=principal: who.load(table), until=lambda load: load.status_code != 503)
            assert sorted(map(Row.parse, principal.sql(f"FROM {table}"))) == wanted
            assert sorted(rows_of(principal, table)) == wanted
