"""Loads a seed with Carbon's own loader, which reads its values exactly and replaces its table in one commit."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dbt.adapters.carbon.connections import Handle, explained
from dbt.adapters.events.logging import AdapterLogger
from dbt_common.exceptions import CompilationError, DbtDatabaseError

import carbon

LOADABLE = r"VARCHAR|JSON|BOOLEAN|TINYINT|SMALLINT|INTEGER|BIGINT|FLOAT|DOUBLE|DECIMAL\(\d+,\d+\)|DATE|TIMESTAMP[A-Z ]*"
ADVICE = "In a seed's config, --type is column_types, and the others go in meta: {format_options: {date_format: …}}"

logger = AdapterLogger("Carbon")


def load_seed(handle: Handle, table: list[str], path: Path, config: Mapping[str, Any]) -> carbon.Load:
    options = {"format": "csv", "header": True, "skip": 0, **(config.get("meta") or {}).get("format_options", {})}
    text = path.read_text("utf-8-sig", "replace")
    header = next(filter(str.strip, text.splitlines()[options["skip"] :]), "")
    # dbt's default is no choice of the user's, so the loader may find a semicolon instead.
    if (delimiter := config.get("delimiter", ",")) != ",":
        if not delimiter or (delimiter not in header and re.search("[,;|\t]", header)):
            raise CompilationError(f'The delimiter of {path.name} is not "{delimiter}", by its first line')
        options["delimiter"] = delimiter
    if null := _field("null", text, delimiter):
        options.setdefault("null", null)
    try:
        options["types"] = {}
        for column, kind in (config.get("column_types") or {}).items():
            # A type that is set for a whole folder is for the seeds that have the column.
            if _field(column, header, delimiter):
                options["types"][column] = _loader_type(handle.shared, column, kind)
            else:
                logger.warning(f"{path.name} has no column {column}, which its column_types name")
        load = handle.shared.load(table, path, "replace", format_options=options, stop=handle.cancelled)
    except carbon.Error as error:
        raise DbtDatabaseError(explained(error) + (f"\n{ADVICE}" if " --" in str(error) else "")) from None
    for note in load.notes:
        logger.warning(f"{path.name}: {note}")
    return load


def _field(value: str, text: str, delimiter: str) -> str | None:
    """The first field that is the value in any letter case, as the text spells it."""
    edge = re.escape(f",;|\t\r\n{delimiter}")
    found = re.search(rf'(?<![^{edge}]) *"?({re.escape(value)})"? *(?![^{edge}])', text, re.I)
    return found[1] if found else None


def _loader_type(db: carbon.Connection, column: str, kind: str) -> str:
    """The engine knows a type's many spellings, and a result names it as the loader does."""
    result = db.sql(f"select cast(null as {kind}), typeof(cast(null as {kind}))")
    [(_, name)] = result
    if not re.fullmatch(LOADABLE, name):
        raise CompilationError(f"A seed's column {column} cannot be {kind}: load it as text, and cast it in a model")
    return result.columns[0].type
