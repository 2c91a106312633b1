"""Fails when the sources break a rule of docs/architecture.md.

Usage: check_architecture.py [CHECKOUT]
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]')
# Comments and character literals are matched too, so that a quote inside one does not open a string.
TOKEN = re.compile(r"""//.*|'(?:[^'\\]|\\.)'|"((?:[^"\\]|\\.)*)\"""")
# A piece of `w_<hex>` or of `carbon-<env>-w-<hex>`, ready to be joined with an id.
COORDINATE = re.compile(r"(?<![A-Za-z0-9_])w[_-]($|[{%])|-w-")
# The folder that inserts into a table, or maps a struct to it, owns it.
TABLE_OWNER = re.compile(r'INSERT INTO (\w+)|"(\w+)",\s*\d,\s*\{\{"')
TABLE_USE = re.compile(r"(?:\b(?:FROM|JOIN|INTO|UPDATE) |^)(\w+)(?= (?:WHERE|SET)\b)|\b(?:FROM|JOIN|INTO|UPDATE) (\w+)")
LEASE_COLUMN = re.compile(r"\blease_ms\b|\b(?:FROM|INTO|UPDATE) leases\b")
SERVER_LIBRARIES = ("boost/asio", "boost/beast")
QUERY_PATH = ("connections", "sql", "ontology")
ENGINE_HEADERS = ("arrow", "duckdb", "engine/", "grpc")


def folder_order(root: Path) -> list[str]:
    match = re.search(r"set\(CARBON_FOLDERS ([^)]+)\)", (root / "CMakeLists.txt").read_text())
    return match[1].split() if match else []


def include_fault(header: str, folder: str, order: list[str]) -> str | None:
    parts = header.split("/")
    if ".." in parts:
        return f"name {header} by its path below src/"
    if parts[0] in order[order.index(folder) + 1 :]:
        return f"{folder}/ may not include {header}: {parts[0]}/ comes later"
    if header.startswith(ENGINE_HEADERS):
        return f"only engine/ may include {header}"
    if header.startswith(SERVER_LIBRARIES) and folder != "http":
        return f"only http/ may include {header}"
    return None


def table_owners(sources: dict[Path, str], order: list[str]) -> dict[str, str]:
    """Of several folders that insert into a table, the last."""
    owners: dict[str, str] = {}
    for folder in order:
        for name, text in sources.items():
            if name.parts[1] == folder:
                owners |= {match[1] or match[2]: folder for match in TABLE_OWNER.finditer(text)}
    return owners


def sql_fault(text: str, folder: str, order: list[str], owners: dict[str, str]) -> str | None:
    if folder != "jobs" and LEASE_COLUMN.search(text):
        return "only jobs/ has leases"
    for match in TABLE_USE.finditer(text):
        table = match[1] or match[2]
        if table in owners and order.index(owners[table]) > order.index(folder):
            return f"{folder}/ may not name the table {table}: it belongs to {owners[table]}/, which comes later"
    return None


def line_fault(line: str, folder: str, order: list[str], owners: dict[str, str]) -> str | None:
    if include := INCLUDE.match(line):
        return include_fault(include[1], folder, order)
    if folder in QUERY_PATH and any("mirror_" in text for text in TOKEN.findall(line)):
        return f"{folder}/ is on the path of queries, and may not read the mirror's tables"
    if folder != "tenancy" and any(COORDINATE.search(text) for text in TOKEN.findall(line)):
        return "a tenant's coordinates are composed only in tenancy/: use tenancy::Coordinates"
    return next(filter(None, (sql_fault(text, folder, order, owners) for text in TOKEN.findall(line))), None)


def faults(root: Path) -> Iterator[str]:
    order = folder_order(root)
    paths = sorted(path for path in (root / "src").rglob("*") if path.suffix in (".cc", ".h"))
    sources = {path.relative_to(root): path.read_text() for path in paths}
    owners = table_owners(sources, order)
    for name, text in sources.items():
        if name.parts[1] not in order:
            yield f"{name}: its folder is not in CARBON_FOLDERS"
            continue
        for number, line in enumerate(text.splitlines(), start=1):
            if fault := line_fault(line, name.parts[1], order, owners):
                yield f"{name}:{number}: {fault}"


def main() -> int:
    found = list(faults(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parent.parent))
    print("\n".join(found) or "architecture: clean")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
