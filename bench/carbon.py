"""Carbon, with its governance on: every caller has a token, rights through a group and a role, and keys."""

import json
from pathlib import Path
from typing import Any

from harness.ports import free_port
from harness.server import BINARY, MASTER_KEY

from bench import tables, wire
from bench.catalogs import Catalog, Process
from bench.wire import Json, WrongAnswerError

SECRET = "a secret of the benchmarks"


def token_request(client_id: str, secret: str) -> bytes:
    form = f"grant_type=client_credentials&client_id={client_id}&client_secret={secret}"
    return wire.request("POST", "/api/iceberg/v1/oauth/tokens", {"Content-Length": str(len(form))}) + form.encode()


class Deployment:
    """One node on SQLite and the built-in store; or, given `postgres` and a storage profile, two replicas."""

    def __init__(self, folder: Path, *flags: str, postgres: Any = None, profile: Json = None) -> None:
        self.folder, self.flags, self.postgres = folder, flags, postgres
        self.env = {"CARBON_ADMIN_SECRET": SECRET, "CARBON_MASTER_KEY": MASTER_KEY, "CARBON_TOKEN_SECONDS": "86400"}
        self.env["CARBON_COMPACTION_QUIET_SECONDS"] = "86400"  # so that a table stays as a work has made it
        if postgres:
            self.env["CARBON_DATABASE"] = postgres.url(postgres.create_database())
        self.addresses = [("127.0.0.1", free_port()) for _ in range(2 if postgres else 1)]
        self.start()
        [self.operator] = self.sign_in([{"client_id": "admin", "client_secret": SECRET}])
        if profile:
            self.post_all([("/api/v1/storage", profile)])
        self.storage = profile["name"] if profile else "builtin"

    def start(self) -> None:
        self.replicas = []
        for host, port in self.addresses:
            command = [
                BINARY,
                "serve",
                "--data-dir",
                self.folder / str(port),
                "--listen",
                f"{host}:{port}",
                *self.flags,
            ]
            self.replicas.append(Process(command, self.folder, port, "/readyz", self.env))

    def stop(self) -> None:
        for replica in self.replicas:
            replica.stop()

    @property
    def process_ids(self) -> list[int]:
        return [each.process.pid for each in (*self.replicas, *([self.postgres] if self.postgres else []))]

    def sign_in(self, principals: list[Json]) -> list[dict[str, str]]:
        """The headers of each."""
        answers = wire.spread(self.addresses, [token_request(p["client_id"], p["client_secret"]) for p in principals])
        vend = {"X-Iceberg-Access-Delegation": "vended-credentials"}
        return [{"Authorization": f"Bearer {answer.json()['access_token']}", **vend} for answer in answers]

    def post_all(self, posts: list[tuple[str, Json]]) -> list[Json]:
        requests = [wire.request("POST", path, self.operator, body) for path, body in posts]
        return [answer.json() for answer in wire.spread(self.addresses, requests, width=32)]


class Tenant(Catalog):
    """Loads are shared out among `readers` principals, and one more writes."""

    def __init__(self, deployment: Deployment, name: str, readers: int = 50) -> None:
        host, port = deployment.addresses[0]
        super().__init__("Carbon", f"http://{host}:{port}/api/iceberg?warehouse={name}")
        self.deployment, self.api = deployment, f"/api/v1/tenants/{name}"
        self.addresses, self.process_ids, self.headers = (
            deployment.addresses,
            deployment.process_ids,
            deployment.operator,
        )
        self.call(
            "POST", "/api/v1/tenants", {"name": name, "env": "bench", "storage": deployment.storage, "engine": "duckdb"}
        )
        self.enter()
        self.call("POST", f"{self.api}/roles", {"name": "analyst"})
        self.call("POST", f"{self.api}/groups", {"name": "analysts", "roles": ["analyst"]})
        self.call(
            "POST",
            f"{self.api}/grants",
            {"role": "analyst", "privilege": "TABLE_READ_DATA", "on": {"namespace": [self.space]}},
        )
        people = [
            {"name": "writer", "roles": ["ingest"]},
            *({"name": f"r{n}", "groups": ["analysts"]} for n in range(readers)),
        ]
        self.headers, *self.readers = deployment.sign_in(
            deployment.post_all([(f"{self.api}/principals", p) for p in people])
        )

    def loads(self, paths: list[str]) -> list[bytes]:
        return [wire.request("GET", path, reader) for reader in self.readers for path in paths]

    def check_load(self, loaded: Json, snapshots: int) -> None:
        super().check_load(loaded, snapshots)
        if "s3.session-token" not in loaded["config"]:
            raise WrongAnswerError(f"a load had no key: {json.dumps(loaded['config'])}")

    def fill(self, count: int) -> list[str]:
        """Adds tables, with a grant of its own on each, and gives their paths."""
        names = [f"t{next(self.numbers)}" for _ in range(count)]
        keyless = {"Authorization": self.headers["Authorization"]}
        creates = [wire.request("POST", self.tables_path, keyless, tables.new_table(name)) for name in names]
        wire.spread(self.addresses, creates, keep_bodies=False)
        on = ({"namespace": [self.space], "table": name} for name in names)
        self.deployment.post_all(
            [
                (f"{self.api}/grants", {"role": "analyst", "privilege": "TABLE_READ_PROPERTIES", "on": each})
                for each in on
            ]
        )
        return [f"{self.tables_path}/{name}" for name in names]
