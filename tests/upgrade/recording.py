"""What a release stored and answered: its files, how they are opened, and how its questions are asked."""

import json
import lzma
import tarfile
from functools import cache

from harness.api import ok
from harness.server import Server, carbon
from harness.tenant import Principal, table_path

# What a recording has for the host of each server that its release had talked to. The name is reserved.
NOWHERE = "recorded.invalid"
# History and lineage are kept as long as they can be: ten years and a century. The recorder has put off all else.
SETTINGS = ("--history-seconds", str(3650 * 86400), "--lineage-seconds", str(36500 * 86400), "--check-delay-ms", "0")


class Recording:
    """A folder with `data.tar.xz`, `backup.xz`, `keys.json` and `answers.json`."""

    def __init__(self, folder):
        self.folder, self.name = folder, folder.name
        self.keys = json.loads((folder / "keys.json").read_text())

    def answers(self, restored):
        """The questions, each with the release's answer from its data folder or from its restored backup."""
        questions = json.loads((self.folder / "answers.json").read_text())["questions"]
        return [each | (each.get("restored", {}) if restored else {}) for each in questions]

    def open_folder(self, home):
        with tarfile.open(self.folder / "data.tar.xz") as archive:
            archive.extractall(home / "data", filter="data")
        return Server(home, *SETTINGS)

    def restore(self, home, postgres=None):
        """The catalog is paused, as after every restore."""
        (home / "backup").write_bytes(lzma.decompress((self.folder / "backup.xz").read_bytes()))
        database = postgres and postgres.create_database()
        flags = ["--database", postgres.url(database)] if postgres else []
        run = carbon(home, "restore", home / "backup", "--data-dir", home / "data", *flags)
        assert run.returncode == 0, run.stderr
        env = {"CARBON_MASTER_KEY": self.keys["master_key"]}
        return Server(home, *SETTINGS, env=env, postgres=postgres, database=database)


class Opened:
    """A server on a recording, as its tenant `acme`. Callers sign in with the secrets that the release gave out."""

    name = "acme"

    def __init__(self, server, keys):
        self.server, self.keys, self.prefix = server, keys, keys["prefix"]
        self.caller = cache(lambda client_id: Principal(self, client_id, keys["secrets"][client_id]))
        self.catalog = cache(lambda client_id: self.caller(client_id).catalog())
        self.operator, self.owner = self.caller("admin"), self.caller("acme.owner")

    def resume(self):
        ok(self.operator.request("PATCH", "/api/v1/settings", {"paused": False}))

    def answer_all(self, questions):
        """Those that read rows come last, after a restored catalog is resumed: a paused one builds no projection."""
        answers = [self.request(each) for each in questions if "request" in each]
        self.resume()
        return answers + [self.read(each) for each in questions if "request" not in each]

    def request(self, question):
        method, path = question["request"].split(" ")
        caller = self.caller(question["as"])
        response = caller.request(method, path, question.get("body"), question.get("headers"))
        if not response.ok:  # the words of a message are no promise
            return {"status": response.status_code, "answer": response.json()["error"]["type"]}
        is_json = "json" in response.headers.get("Content-Type", "")
        answer = json.loads(response.text.replace(self.server.url, "SERVER")) if is_json else response.text
        return {"status": response.status_code, "answer": answer}

    def read(self, question):
        caller = self.caller(question["as"])
        if "sql" in question:
            statement = caller.run(question["sql"])
            error = statement.answer["status"].get("error")
            return {"answer": error["error_code"] if error else statement.rows()}
        if "ontology" in question:
            return {"answer": ok(caller.api("POST", f"/ontology/{question['ontology']}", question["body"]))["rows"]}
        if not (loaded := caller.rest("GET", table_path(question["scan"]))).ok:
            return {"answer": loaded.json()["error"]["type"]}
        table = self.catalog(question["as"]).load_table(question["scan"])
        rows = table.scan(snapshot_id=question.get("snapshot")).to_arrow().sort_by("id").to_pylist()
        return {"answer": [json.loads(json.dumps(list(row.values()), default=str)) for row in rows]}


def differences(then, now, path=""):
    """Where `now` is not what `then` was, as (path, then, now). An object may have gained fields, and nothing else."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key, value in then.items():
            yield from differences(value, now.get(key, "(missing)"), f"{path}/{key}")
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for index, pair in enumerate(zip(then, now, strict=True)):
            yield from differences(*pair, f"{path}/{index}")
    elif (type(then), then) != (type(now), now):
        yield path, then, now
