"""Notebooks and dashboards through the API."""

from harness.api import ok
from harness.statements import Statement


def cells(**texts):
    """SQL cells from texts, and any other from its fields."""
    return [{"name": name, **({"sql": cell} if isinstance(cell, str) else cell)} for name, cell in texts.items()]


class Document:
    def __init__(self, author, cells, name="Report", **fields):
        self.author = author
        self.id = ok(author.api("POST", "/documents", {"name": name, "cells": cells, **fields}))["id"]
        self.path = f"/documents/{self.id}"

    def share(self, *principals, privilege="DOCUMENT_READ"):
        body = {"privilege": privilege, "on": {"document": self.id}}
        return [ok(self.author.api("POST", "/grants", body | {"principal": p.client_id}))["id"] for p in principals]

    def draft(self):
        return ok(self.author.api("GET", self.path, params={"draft": True}))

    def save(self, version, cells, by=None, **fields):
        return (by or self.author).api("PUT", self.path, {"version": version, "cells": cells, **fields})

    def ask(self, cell, by=None, inputs=None, **fields):
        return (by or self.author).api("POST", f"{self.path}/cells/{cell}/run", {"inputs": inputs or {}, **fields})

    def run(self, cell, by=None, inputs=None, **fields):
        return Statement(by or self.author, ok(self.ask(cell, by, inputs, **fields)))

    def answer(self, cell, by=None, inputs=None):
        """Its rows, and whether they came from the cache."""
        answer = ok(self.ask(cell, by, inputs, wait_timeout="50s"))
        assert answer["status"] == {"state": "SUCCEEDED"}
        return answer["result"]["data_array"], answer["cached"]

    def rows(self, cell, by=None, **inputs):
        return self.answer(cell, by, inputs)[0]
