"""The model's values to Arrow and back."""

from decimal import Decimal

import pyarrow as pa
from engines.model.schema import BYTES, TIMESTAMPS
from engines.model.values import as_text, shown


def storage_type(wanted):
    """PyArrow builds no nested extension type from Python's values, and a UUID is one."""

    def inner(field):
        return field.with_type(storage_type(field.type))

    if pa.types.is_struct(wanted):
        return pa.struct(map(inner, wanted))
    if pa.types.is_map(wanted):
        return pa.map_(wanted.key_field, inner(wanted.item_field))
    if pa.types.is_large_list(wanted):
        return pa.large_list(inner(wanted.value_field))
    return getattr(wanted, "storage_type", wanted)


def as_python(field, value):
    if field.kind == "decimal":
        return Decimal(as_text(field, value))
    return bytes.fromhex(value) if field.kind in BYTES else value


def to_arrow(schema, rows, arrow_schema):
    stored = pa.schema(storage_type(pa.struct(arrow_schema)))
    return pa.Table.from_pylist([shown(schema, row, as_python) for row in rows], stored).cast(arrow_schema)


def from_scalar(field, scalar):
    if not scalar.is_valid:
        return None
    match field.kind:
        case "struct":
            return {name: from_scalar(inner, scalar[name]) for inner, name in zip(field.fields, scalar, strict=True)}
        case "list":
            return [from_scalar(field.fields[0], element) for element in scalar.values]
        case "map":
            return [list(map(from_scalar, field.fields, pair.values())) for pair in scalar.values]
        case "decimal":
            return int(f"{scalar.as_py():f}".replace(".", ""))
        case "uuid":
            return str(scalar.as_py()).replace("-", "")
        case "binary" | "fixed":
            return scalar.as_py().hex()
    return scalar.value if field.kind in ("date", "time", *TIMESTAMPS) else scalar.as_py()


def from_arrow(schema, batches):
    """The rows as `shown` gives them."""
    return [from_scalar(schema, row) for batch in batches for row in batch.to_struct_array()]
