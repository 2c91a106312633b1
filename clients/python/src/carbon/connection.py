"""`connect`, and all that can be done with a connection."""

import os
import tempfile
import threading
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from carbon import loading
from carbon.cursor import Cursor
from carbon.errors import InterfaceError, NotSupportedError, ProgrammingError
from carbon.frames import write_parquet
from carbon.loading import Load, Mode
from carbon.login import find_login
from carbon.names import Name, dotted, levels_of
from carbon.ontology import Ontology
from carbon.parameters import Parameters, encode
from carbon.progress import is_watched
from carbon.result import Result
from carbon.session import Session
from carbon.statements import Statements
from carbon.tabular import require

if TYPE_CHECKING:
    from pyiceberg.catalog import Catalog
    from pyiceberg.table import Table


def connect(
    url: str | None = None,
    *,
    tenant: str | None = None,
    client_id: str | None = None,
    client_secret: str | None = None,
    token: str | None = None,
    namespace: Name | None = None,
    time_zone: str = "UTC",
    data_dir: str | os.PathLike[str] | None = None,
    progress: bool | None = None,
) -> "Connection":
    """Signs in. What is left out is found as the command line finds it.

    `namespace` is that of tables named without one. Progress shows by default in a terminal or a notebook.
    """
    given = {"url": url, "tenant": tenant, "client_id": client_id, "client_secret": client_secret, "token": token}
    # As from a variable that was not set. To fall back would reach another server, or act as somebody else.
    if empty := [name for name, value in given.items() if value == ""]:
        raise InterfaceError(f"{empty[0]} is empty; give it a value, or leave it out")
    levels = levels_of(namespace) if namespace else []
    login = find_login(url, os.fspath(data_dir) if data_dir else None, client_id, client_secret, token)
    statements = Statements(Session(login, tenant), is_watched() if progress is None else progress)
    return Connection(statements, levels, time_zone)


class Connection:
    """Each statement commits by itself. Safe to share between threads."""

    def __init__(self, statements: Statements, namespace: list[str], time_zone: str) -> None:
        self._statements, self._session = statements, statements.session
        self.url, self.tenant, self.principal = self._session.url, self._session.tenant, self._session.principal
        self.namespace, self.time_zone = namespace, time_zone
        self.ontology = Ontology(self._session)

    def __repr__(self) -> str:
        return f"<carbon.Connection to {self.url}, tenant {self.tenant}, as {self.principal}>"

    @property
    def engine(self) -> str:
        """The tenant's, whose dialect statements are in: duckdb or spark."""
        return str(self._session.call("GET", "")["engine"])

    def sql(
        self, statement: str, parameters: Parameters | None = None, *, stop: threading.Event | None = None
    ) -> Result:
        """Runs a statement to its end, with `parameters` for its markers `:name`. Setting `stop` cancels it."""
        body = {"statement": statement, "parameters": encode(parameters), "format": "ARROW_STREAM"}
        context = {"namespace": self.namespace, "time_zone": self.time_zone}
        return Result(self._statements, self._statements.run("/sql/statements", body | context, stop))

    def write(self, table: Name, frame: object, mode: Mode = "create", *, add_columns: bool = False) -> Load:
        """Writes a frame of pandas or Polars, or any Arrow table or stream, in one commit."""
        request = self._load_request(table, mode, add_columns)
        with tempfile.TemporaryFile() as file:
            write_parquet(frame, file)
            return loading.load(self._statements, file, "frame.parquet", request)

    def load(
        self,
        table: Name,
        path: str | os.PathLike[str],
        mode: Mode = "create",
        *,
        add_columns: bool = False,
        format_options: Mapping[str, Any] | None = None,
        stop: threading.Event | None = None,
    ) -> Load:
        """Loads a file in one commit, as `carbon load` does."""
        request = self._load_request(table, mode, add_columns) | {"format_options": dict(format_options or {})}
        with open(path, "rb") as file:
            return loading.load(self._statements, file, Path(path).name, request, stop)

    @cached_property
    def catalog(self) -> "Catalog":
        """The tenant as PyIceberg's catalog."""
        require("pyiceberg", "iceberg")
        from carbon.iceberg import catalog_of

        return catalog_of(self._session)

    def table(self, name: Name) -> "Table":
        """As PyIceberg's, which reads the files itself. Its storage key expires, so get it anew for later work."""
        return self.catalog.load_table(tuple(self._full_name(name)))

    def cursor(self) -> Cursor:
        self._session.require_open()
        return Cursor(self)

    def commit(self) -> None:
        """Each statement has committed already. This only tells `rollback` that they were meant to stay."""
        self._session.require_open()
        self._statements.has_written = False

    def rollback(self) -> None:
        """Raises if there is anything to undo since the last `commit`, since it cannot be undone."""
        self._session.require_open()
        if self._statements.has_written:
            raise NotSupportedError(
                "Nothing was rolled back: each statement commits by itself. Put those that belong together in "
                "BEGIN ATOMIC … END, or undo a write with RESTORE TABLE"
            )

    @property
    def closed(self) -> bool:
        return self._session.closed

    def close(self) -> None:
        self._statements.free_results()
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _full_name(self, name: Name) -> list[str]:
        if len(levels := levels_of(name)) > 1:
            return levels
        if not self.namespace:
            raise ProgrammingError(f"Name {dotted(levels)} with its namespace, as in shop.orders, or connect with one")
        return self.namespace + levels

    def _load_request(self, table: Name, mode: Mode, add_columns: bool) -> dict[str, Any]:
        if mode not in ("create", "append", "replace"):
            raise ProgrammingError(f'The mode is create, append or replace, not "{mode}"')
        name = dotted(self._full_name(table))
        return {"table": name, "mode": mode, "add_columns": add_columns, "time_zone": self.time_zone}
