"""Holds answers against an OpenAPI description."""

import json
import re
from functools import cache
from pathlib import Path
from urllib.parse import quote

from jsonschema_rs import Draft202012Validator, Registry

CARBON_API = Path(__file__).resolve().parents[2] / "build/release/openapi.json"  # `./run build` writes it


def innermost(error):
    """Of the reasons why a value fits none of several forms, the one that lies deepest in it."""
    reasons = [innermost(each) for form in getattr(error.kind, "context", []) for each in form]
    return max([error, *reasons], key=lambda each: len(each.instance_path))


class Description:
    def __init__(self, document):
        self.document = document
        self.registry = Registry([("urn:api", document)])
        self.validator = cache(lambda at: Draft202012Validator({"$ref": f"urn:api#/{at}"}, registry=self.registry))
        self.patterns = {re.compile(re.sub(r"\{[^}]+\}", "[^/]+", path)): path for path in document["paths"]}

    def operation(self, method, path):
        """The JSON pointer of the operation, as a list, or None."""
        for pattern, template in self.patterns.items():
            if pattern.fullmatch(path) and method.lower() in self.document["paths"][template]:
                return ["paths", template, method.lower()]
        return None

    def at(self, pointer):
        node = self.document
        for step in pointer:
            node = node[step]
        return node

    def faults(self, method, path, status, body):
        """What is wrong with an answer. `body` is its parsed JSON, or None."""
        responses = [*self.operation(method, path), "responses"]
        names = [str(status), f"{status // 100}XX", *(["default"] if status >= 400 else [])]
        name = next((name for name in names if name in self.at(responses)), None)
        if name is None:
            return [f"status {status} is not described"]
        pointer = [*responses, name]
        if reference := self.at(pointer).get("$ref"):
            pointer = reference.split("/")[1:]
        if method == "HEAD" or "content" not in self.at(pointer):
            return [] if body is None else ["it has a body, and should have none"]
        media_type = next(each for each in self.at(pointer)["content"] if each.endswith("json"))
        steps = [step.replace("/", "~1") for step in [*pointer, "content", media_type, "schema"]]
        errors = self.validator(quote("/".join(steps))).iter_errors(body)
        return [f"{error.instance_path}: {error.message[-300:]}" for error in map(innermost, errors)]


@cache
def description():
    return Description(json.loads(CARBON_API.read_text()))
