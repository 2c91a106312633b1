"""One table's life: its model, the engines, and a log of what they were told."""

import json
import random

import pyarrow as pa
from engines.model.arrow import from_arrow
from engines.model.table import Table


class Trial:
    def __init__(self, lake, seed, name):
        self.owner, self.java, self.catalog, self.background = lake.owner, lake.java, lake.catalog, lake.background
        self.name, self.rng, self.log = name, random.Random(seed), []
        self.made_by_sql = self.rng.random() < 0.5
        # They shut PyIceberg out, so only some tables get them.
        self.takes_equality_deletes = self.rng.random() < 0.5
        self.table = Table(self.rng, self.rng.choice([1, 2, 3]), self.made_by_sql)
        self.metadata = self.manifests = None

    def note(self, who, what):
        self.log.append(f"-- {who}: {what if isinstance(what, str) else json.dumps(what, ensure_ascii=False)}")

    def execute(self, statement):
        self.log.append(statement + ";")
        ended = self.owner.run(statement)
        assert ended.state == "SUCCEEDED", ended.answer["status"]
        return ended.rows()

    def tell_java(self, what, **request):
        self.note("Java", {"do": what, **request})
        return self.java.ask(self.name, {"do": what, **request})

    def select(self, schema, query, **fields):
        ended = self.owner.run(query, format="ARROW_STREAM", **fields)
        assert ended.state == "SUCCEEDED", ended.answer["status"]
        chunks = ended.chunks()
        return [row for chunk in chunks for row in from_arrow(schema, pa.ipc.open_stream(chunk))]

    def refresh(self):
        self.metadata = self.owner.metadata(self.name)
        self.manifests = self.java.ask(self.name, {"do": "inspect"})

    @property
    def snapshot(self):
        current = self.metadata.get("current-snapshot-id")
        return next((each for each in self.metadata.get("snapshots", []) if each["snapshot-id"] == current), None)

    @property
    def spec(self):
        current = self.metadata["default-spec-id"]
        return next(each["fields"] for each in self.metadata["partition-specs"] if each["spec-id"] == current)
