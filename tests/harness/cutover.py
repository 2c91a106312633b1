"""`carbon cutover`, as an operator runs it."""

import json
import subprocess

from harness.api import eventually, ok
from harness.background import KEY_HORIZON_SECONDS, age_tables
from harness.payloads import append, snapshot_id
from harness.server import BASE_ENV, BINARY
from harness.upstream import CREDENTIAL

WAREHOUSE = "s3://lakehouse/reference"
SIGN_IN = {"CARBON_UPSTREAM_CREDENTIAL": CREDENTIAL}


class Cutover:
    def __init__(self, server, tenant=None):
        self.server, self.scope = server, ["--tenant", tenant.name] if tenant else []
        self.env = {**SIGN_IN, "CARBON_ADMIN_SECRET": server.admin_secret}

    def run(self, *arguments):
        return self.server.cli("cutover", *arguments, *self.scope, env=self.env)

    def __call__(self, *arguments):
        """The report of a step that must succeed."""
        run = self.run(*arguments, "--json")
        assert run.returncode == 0, run.stdout + run.stderr
        return json.loads(run.stdout or "null")

    def problems(self, *arguments):
        """Of a step that must have some, by name."""
        run = self.run(*arguments, "--json")
        assert run.returncode == 1, run.stdout + run.stderr
        assert run.stdout, run.stderr
        return {each["name"]: each["problem"] for each in json.loads(run.stdout)["problems"]}

    def refused(self, *arguments):
        run = self.run(*arguments)
        assert run.returncode != 0, run.stdout
        return run.stderr

    def start(self, *arguments):
        command = [BINARY, "cutover", *arguments, *self.scope]
        env = {"HOME": str(self.server.home), **BASE_ENV, **self.env}
        return subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def snapshots_in(metadata):
    return {snapshot["snapshot-id"] for snapshot in metadata["snapshots"]}


def add_snapshot(writer, name="sales.orders"):
    ok(writer.commit(name, commit := append(writer.metadata(name))))
    return snapshot_id(commit)


def outlive_keys(server):
    """Rather than wait, since STS gives no key for less than 900 s."""
    age_tables(server, KEY_HORIZON_SECONDS)


def age_holds(server, seconds):
    """Brings nearer the moment when commits no longer wait for a handover. The server must be stopped."""
    held_until = "json_extract(custody, '$.held_until_ms')"
    earlier = f"json_set(custody, '$.held_until_ms', {held_until} - {seconds * 1000})"
    assert server.sql(f"UPDATE tables SET custody = {earlier} WHERE {held_until} > 0 RETURNING 1")


def await_kill(server):
    """Until the thread that kills the server has seen it end."""
    eventually(lambda: server.process.stdout, until=lambda output: output.closed)
