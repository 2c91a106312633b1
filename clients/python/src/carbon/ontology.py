"""Queries about objects and their links. Sets, conditions, metrics and groups have the shapes of the HTTP API."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from functools import cache
from typing import Any
from urllib.parse import quote

import pyarrow as pa

from carbon.errors import DataError, ProgrammingError
from carbon.session import Session
from carbon.tabular import Tabular

Part = str | Mapping[str, Any]


def _moment(text: str) -> date:
    """A bucket can make a date of a timestamp."""
    return datetime.fromisoformat(text) if "T" in text else date.fromisoformat(text)


# For the values that JSON carries as text, by their Iceberg type. Nanoseconds stay text, as `datetime` has none.
PARSERS: dict[str, Callable[[str], object]] = {
    **dict.fromkeys(["int", "long"], int),
    **dict.fromkeys(["float", "double"], float),
    **dict.fromkeys(["date", "timestamp", "timestamptz"], _moment),
    **dict.fromkeys(["binary", "fixed"], bytes.fromhex),
    "decimal": Decimal,
    "time": time.fromisoformat,
}


@dataclass(frozen=True)
class Answer(Tabular):
    """`truncated` says that there were more rows than the `limit` given, and `sources` how fresh the data is."""

    columns: list[str]
    rows: list[tuple[Any, ...]]
    truncated: bool
    sources: list[dict[str, Any]]

    def to_arrow(self) -> pa.Table:
        return pa.table([[row[index] for row in self.rows] for index in range(len(self.columns))], self.columns)


class Ontology:
    def __init__(self, session: Session) -> None:
        self._session = session

    def types(self, words: str | None = None) -> list[dict[str, Any]]:
        """Those that the caller may use, with their properties and links."""
        return list(self._session.call("GET", "/ontology/types", params={"q": words})["types"])

    def get(self, type: str, key: Any) -> dict[str, Any]:
        """One object's properties. A key of several properties is a list."""
        found = self._post("object", {"type": type, "key": key})["object"]
        parsers = self._parsers(type, list(found))
        return {name: _parse(parser, found[name]) for name, parser in zip(found, parsers, strict=True)}

    def objects(
        self,
        objects: Part,
        *,
        select: str | Sequence[str] | None = None,
        order_by: str | Sequence[str] | None = None,
        limit: int | None = None,
    ) -> Answer:
        return self._ask("objects", {"objects": objects, "select": select, "order_by": order_by}, limit, None)

    def aggregate(
        self,
        objects: Part,
        *,
        metrics: Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = None,
        group_by: Part | Sequence[Part] | None = None,
        order_by: str | Sequence[str] | None = None,
        limit: int | None = None,
    ) -> Answer:
        """Without metrics it counts."""
        parts = [*_as_list(group_by), *(_as_list(metrics) or [{}])]
        properties = [part if isinstance(part, str) else part.get("property") for part in parts]
        body = {"objects": objects, "metrics": metrics, "group_by": group_by, "order_by": order_by}
        return self._ask("aggregate", body, limit, properties)

    def _ask(self, route: str, body: dict[str, Any], limit: int | None, properties: list[Any] | None) -> Answer:
        first = page = self._post(route, body | {"limit": limit, "page_size": limit})
        if first["truncated"] and limit is None:
            raise DataError(f"The answer has more than {first['total']} rows: give a limit, or narrow the set")
        rows = list(first["rows"])
        while page["next"]:
            page = self._post(route, {"cursor": page["next"]})
            rows += page["rows"]
        parsers = self._parsers(first["type"], properties or first["columns"])
        rows = [tuple(_parse(*each) for each in zip(parsers, row, strict=True)) for row in rows]
        return Answer(first["columns"], rows, first["truncated"], first["sources"])

    def _post(self, route: str, body: dict[str, Any]) -> Any:
        given = {name: value for name, value in body.items() if value is not None}
        return self._session.call("POST", f"/ontology/{route}", json=json.loads(json.dumps(given, default=_as_text)))

    def _parsers(self, root: str, paths: Sequence[str | None]) -> list[Callable[[str], object]]:
        """For each path, such as customer.country. An answer does not say its columns' types, but the model does."""
        describe = cache(lambda name: self._session.call("GET", f"/ontology/types/{quote(name, safe='')}"))

        def parser_for(path: str) -> Callable[[str], object]:
            *links, leaf = path.split(".")
            owner = describe(root)
            for link in links:
                owner = describe({each["name"]: each["to"] for each in owner["links"]}[link])
            kind = {each["name"]: each["type"] for each in owner["properties"]}[leaf]
            return PARSERS.get(kind.partition("(")[0].partition("[")[0], str)

        return [parser_for(path) if path else str for path in paths]


def _as_list(parts: Part | Sequence[Part] | None) -> list[Part]:
    return [parts] if isinstance(parts, str | Mapping) else list(parts or [])


def _parse(parser: Callable[[str], object], value: object) -> object:
    try:
        return parser(value) if isinstance(value, str) else value
    except ValueError:
        raise DataError(f"Python has no value for {value}") from None


def _as_text(value: object) -> str:
    match value:
        case date() | time():
            return value.isoformat()
        case Decimal():
            return f"{value:f}"
        case bytes():
            return value.hex()
    raise ProgrammingError(f"A query of the ontology cannot hold a {type(value).__name__}")
