"""A real Keycloak, on loopback, with a realm for each test."""

import os
import subprocess
import tarfile
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import requests

from harness.api import eventually, ok
from harness.ports import free_port

PASSWORD = "a password of the tests"


@contextmanager
def running_keycloak(folder):
    port = free_port()
    [archive] = Path(os.environ["CARBON_KEYCLOAK"]).glob("*.tar.gz")
    with tarfile.open(archive) as packed:
        packed.extractall(folder, filter="data")
    [script] = folder.glob("*/bin/kc.sh")
    env = {**os.environ, "KC_BOOTSTRAP_ADMIN_USERNAME": "admin", "KC_BOOTSTRAP_ADMIN_PASSWORD": PASSWORD}
    env["JAVA_OPTS"] = "-Xmx512m"  # in place of its own, which name another garbage collector than the tests do
    command = [script, "start-dev", "--http-host=127.0.0.1", f"--http-port={port}", "--cache=local", "--db=dev-mem"]
    url, log = f"http://127.0.0.1:{port}", folder / "keycloak.log"

    def answers():
        assert process.poll() is None, log.read_text()
        with suppress(requests.ConnectionError):
            return requests.get(f"{url}/realms/master").ok

    with log.open("w") as out, subprocess.Popen(command, env=env, stdout=out, stderr=out) as process:
        try:
            eventually(answers, 280)
            yield url
        finally:
            process.terminate()


def mapper(kind, **config):
    return {
        "name": kind,
        "protocol": "openid-connect",
        "protocolMapper": kind,
        "config": {"access.token.claim": "true", **config},
    }


class Realm:
    """Has the service `ingest`, the web app `web`, a client `other` that is not for Carbon, and ada and bo."""

    def __init__(self, keycloak, tenant_name):
        self.keycloak, self.name = keycloak, f"r{uuid.uuid4().hex[:8]}"
        self.url = f"{keycloak}/realms/{self.name}"
        mappers = [
            mapper("oidc-audience-mapper", **{"included.custom.audience": "carbon"}),
            mapper("oidc-group-membership-mapper", **{"claim.name": "groups", "full.path": "true"}),
            mapper("oidc-usermodel-attribute-mapper", **{"claim.name": "tenant", "user.attribute": "tenant"}),
        ]
        client = {"secret": PASSWORD, "serviceAccountsEnabled": True, "directAccessGrantsEnabled": True}
        person = {
            "enabled": True,
            "firstName": "A",
            "lastName": "B",
            "credentials": [{"type": "password", "value": PASSWORD}],
        }
        realm = {
            "realm": self.name,
            "id": self.name,
            "enabled": True,
            "roles": {"realm": [{"name": "editor"}]},
            "groups": [{"name": "analysts"}],
            "clients": [
                *({"clientId": name, "protocolMappers": mappers, **client} for name in ("ingest", "web")),
                {"clientId": "other", **client},
            ],
            "users": [
                {"username": "ada", "email": "ada@example.com", "groups": ["analysts"], **person},
                {
                    "username": "bo",
                    "email": "bo@example.com",
                    "realmRoles": ["editor"],
                    "attributes": {"tenant": [tenant_name]},
                    **person,
                },
            ],
        }
        self.manage("POST", "", realm)
        self.mappers = mappers

    def add_to(self, server, *flags):
        claims = ["--principal-claim", "preferred_username", "--service-claim", "client_id", "--groups-claim", "groups"]
        claims += ["--tenant-claim", "tenant", "--role-claim", "realm_access.roles", "--keys-seconds", "2"]
        server.cli_json(
            "issuer", "create", self.name, "--issuer-url", self.url, "--audience", "carbon", *claims, *flags
        )

    def manage(self, method, path, body=None):
        form = {"grant_type": "password", "client_id": "admin-cli", "username": "admin", "password": PASSWORD}
        token = ok(requests.post(f"{self.keycloak}/realms/master/protocol/openid-connect/token", form))["access_token"]
        headers = {"Authorization": f"Bearer {token}"}
        response = requests.request(method, f"{self.keycloak}/admin/realms{path}", json=body, headers=headers)
        assert response.ok, response.text
        return response

    @property
    def token_url(self):
        return f"{self.url}/protocol/openid-connect/token"

    def credential(self, client):
        return f"{client}:{PASSWORD}"

    def token(self, client, person=None):
        form = (
            {"grant_type": "password", "username": person, "password": PASSWORD}
            if person
            else {"grant_type": "client_credentials"}
        )
        return ok(requests.post(self.token_url, form, auth=(client, PASSWORD)))["access_token"]
