"""A table of customers in two regions under a policy, and what each reader should get of it."""

import hashlib
import io
import re
import zlib
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.transforms import IdentityTransform

from harness.api import ok
from harness.filters import as_json
from harness.tenant import on_table

NAME = "sales.customers"
BY_REGION = {"type": "eq", "term": "region", "value": {"attribute": "region"}}
COLUMNS = pa.schema({"id": pa.int64(), "region": pa.string(), "email": pa.string(), "born": pa.date32()})


def customer(number):
    """The odd ones are in Europe."""
    region = "EU" if number % 2 else "US"
    return number, region, f"secret{number}@example.org", date(1980 + number % 20, 3, 4)


def batch(*numbers, schema=COLUMNS):
    return pa.Table.from_pylist([dict(zip(schema.names, customer(n), strict=True)) for n in numbers], schema)


def customers(tenant, *numbers, name=NAME, **properties):
    table = tenant.owner.catalog().create_table(name, COLUMNS, properties=properties)
    with table.update_spec() as update:
        update.add_field("region", IdentityTransform())
    if numbers:
        table.append(batch(*numbers))
    return table


def try_policy(tenant, row_filter=None, masks=None, table=NAME, **fields):
    body = {"on": on_table(table), "except_roles": ["admin"], **fields}
    body |= {"row_filter": row_filter} if row_filter is not None else {}
    body |= {"masks": [{"column": column, "action": action} for column, action in masks.items()]} if masks else {}
    return tenant.owner.api("POST", "/policies", body)


def set_policy(*arguments, **fields):
    return ok(try_policy(*arguments, **fields))


def regional_policy(tenant, **fields):
    return set_policy(
        tenant, BY_REGION, {"email": "mask-alphanum", "born": "truncate-to-year"}, name="regions", **fields
    )


def analyst(tenant, region, role="reader"):
    return tenant.principal(roles=[role], attributes={"region": region})


def alphanum(text):
    return re.sub("[0-9]", "n", re.sub(r"[^0-9(),.@-]", "x", text))


def masked(value, action):
    """As Iceberg's read restrictions define it."""
    if value is None or action == "replace-with-null":
        return None
    if action.startswith("truncate"):
        first = value.replace(day=1, month=value.month if action.endswith("month") else 1)
        return first.replace(hour=0, minute=0, second=0, microsecond=0) if isinstance(first, datetime) else first
    if action == "sha-256-global":
        digest = hashlib.sha256(value.encode() if isinstance(value, str) else value)
        return digest.hexdigest() if isinstance(value, str) else digest.digest()
    start, end = 4 * (action == "show-first-4"), max(len(value) - 4 * (action == "show-last-4"), 0)
    return value[:start] + alphanum(value[start:end]) + value[max(start, end) :]


def regional(*numbers):
    rows = map(customer, numbers)
    return [(n, region, alphanum(email), masked(born, "truncate-to-year")) for n, region, email, born in rows]


def as_text(rows):
    return [[str(value) for value in row] for row in rows]


def passes(node, row):
    """By Iceberg's rules, in which nothing is unknown."""
    kind = node["type"]
    if kind in ("and", "or"):
        return (all if kind == "and" else any)(passes(node[side], row) for side in ("left", "right"))
    if kind.startswith("not"):
        plain = {"not-null": "is-null", "not-nan": "is-nan"}.get(kind, kind[4:])
        return not passes(node | {"type": plain} if plain else node["child"], row)
    value = row[node["term"]]
    if value is None or value != value:
        return kind == ("is-null" if value is None else "is-nan")
    if kind.startswith("is-"):
        return False
    given = node.get("values", [node.get("value")])
    if isinstance(value, Decimal):
        given = [Decimal(each) for each in given]
    elif isinstance(value, datetime):
        given = [datetime.fromisoformat(each).replace(tzinfo=None) for each in given]
    else:
        value = as_json(value)
    if kind in ("eq", "in", "starts-with"):
        return value.startswith(given[0]) if kind == "starts-with" else value in given
    return (value == given[0] and kind.endswith("eq")) or (value < given[0] if "lt" in kind else value > given[0])


def rows_of(principal, name=NAME, **scan):
    rows = principal.catalog().load_table(name).scan(**scan).to_arrow().sort_by("id").to_pylist()
    return [tuple(row.values()) for row in rows]


def ids_of(principal, name=NAME):
    return [row[0] for row in rows_of(principal, name)]


def location_of(principal, name=NAME):
    return principal.metadata(name)["location"]


def projections(tenant):
    return ok(tenant.owner.api("GET", "/projections"))["projections"]


def builds(tenant):
    return [entry["type"].partition(".")[2] for entry in tenant.ledger() if entry["type"].startswith("projection.")]


def unpacked(name, raw):
    """The bytes of a file, and all that compression hides in it."""
    if name.endswith(".parquet"):
        file = pq.ParquetFile(io.BytesIO(raw))
        return raw + repr((file.read().to_pylist(), file.metadata.to_dict())).encode()
    if name.endswith(".avro"):
        header, *blocks = raw.split(raw[-16:])[:-1]
        codec = re.search(rb"avro\.codec.(null|deflate|snappy|zstandard)", header, re.DOTALL)
        assert not codec or codec[1] in (b"null", b"deflate")
        if codec and codec[1] == b"deflate":
            after_counts = (re.sub(rb"\A([\x80-\xff]*[\x00-\x7f]){2}", b"", block) for block in blocks)
            return raw + b"".join(zlib.decompressobj(-15).decompress(block) for block in after_counts)
    return raw


def readable_bytes(principal, name=NAME):
    """Of its load, and of all files in the location that its key opens."""
    metadata, server = principal.metadata(name), principal.tenant.server
    folder = server.path_of(metadata["location"])
    files = (unpacked(file.name, file.read_bytes()) for file in folder.rglob("*") if file.is_file())
    return b"".join([str(metadata).encode(), *files])
