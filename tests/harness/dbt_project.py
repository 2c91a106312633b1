"""A dbt project that builds into the namespace `marts`, and runs in this process."""

import yaml
from dbt.cli.main import dbtRunner

from harness.api import ok
from harness.clients import login_of
from harness.tenant import id_of, table_path


class DbtProject:
    def __init__(self, folder, builder):
        self.folder, self.owner, self.seen = folder, builder.tenant.owner, 0
        self.write("dbt_project.yml", {"name": "shop", "profile": "shop"})
        self.profile(**login_of(builder))

    def profile(self, **fields):
        output = {"type": "carbon", "schema": "marts", "threads": 4, **fields}
        self.write("profiles.yml", {"shop": {"target": "dev", "outputs": {"dev": output}}})

    def write(self, name, content):
        (self.folder / name).parent.mkdir(exist_ok=True)
        text = yaml.safe_dump(content) if isinstance(content, dict) else content
        (self.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    def model(self, name, sql, materialized="table", **config):
        self.write(f"models/{name}.sql", f"{{{{ config(**{config | {'materialized': materialized}!r}) }}}}\n{sql}")

    def snapshot(self, name, sql, **config):
        body = f"{{{{ config(**{config!r}) }}}}\n{sql}"
        self.write(f"snapshots/{name}.sql", f"{{% snapshot {name} %}}\n{body}\n{{% endsnapshot %}}")

    def invoke(self, *arguments):
        """Whether it succeeded, and all that it printed."""
        printed = []
        runner = dbtRunner(callbacks=[lambda event: event.info.level == "debug" or printed.append(event.info.msg)])
        run = runner.invoke([*arguments, "--project-dir", str(self.folder), "--profiles-dir", str(self.folder)])
        return run.success, "\n".join([*printed, str(run.exception or "")])

    def run(self, *arguments):
        succeeded, printed = self.invoke(*arguments or ["build"])
        assert succeeded, printed
        return printed

    def fails(self, words, *arguments):
        succeeded, printed = self.invoke(*arguments or ["build"])
        assert (succeeded, words in printed) == (False, True), printed
        return printed

    def id_of(self, name):
        return id_of(ok(self.owner.rest("GET", table_path(f"marts.{name}"))))

    def changes(self):
        """The types of the ledger's entries since the last call."""
        entries = self.owner.tenant.ledger()
        fresh, self.seen = entries[self.seen :], len(entries)
        return [entry["type"] for entry in fresh]
