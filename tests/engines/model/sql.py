"""The model's types and values in the door's SQL."""

from engines.model.values import as_text, value_at

TYPE_NAMES = {"long": "BIGINT", "string": "VARCHAR", "binary": "BLOB", "fixed": "BLOB"}


def quoted(*path):
    return ".".join(f'"{field.name}"' for field in path)


def type_of(field):
    match field.kind:
        case "decimal":
            return f"DECIMAL({field.size}, {field.scale})"
        case "struct":
            return f"STRUCT({', '.join(f'{quoted(inner)} {type_of(inner)}' for inner in field.fields)})"
        case "list":
            return type_of(field.fields[0]) + "[]"
        case "map":
            return f"MAP({', '.join(map(type_of, field.fields))})"
    return TYPE_NAMES.get(field.kind, field.kind.upper())


def definition(field):
    default = "" if field.default is None else f" DEFAULT {literal(field, field.default)}"
    return f"{quoted(field)} {type_of(field)}{default}{' NOT NULL' * field.required}"


def literal(field, value):
    if value is None:
        return f"NULL::{type_of(field)}"
    match field.kind:
        case "struct":
            text = ", ".join(f"'{inner.name}': {literal(inner, value_at(value, [inner]))}" for inner in field.fields)
            return "{" + text + "}"
        case "list":
            return f"[{', '.join(literal(field.fields[0], element) for element in value)}]::{type_of(field)}"
        case "map":
            text = ", ".join(": ".join(map(literal, field.fields, pair)) for pair in value)
            return "MAP {" + text + "}::" + type_of(field)
        case "binary" | "fixed":
            text = "".join(f"\\x{byte:02x}" for byte in bytes.fromhex(value))
        case _:
            text = as_text(field, value).replace("'", "''")
    return f"'{text}'::{type_of(field)}"


def values_of(columns, rows):
    return "VALUES " + ", ".join(f"({', '.join(literal(each, row[each.key]) for each in columns)})" for row in rows)


def settings(properties):
    return "(" + ", ".join(f"'{key}' = '{value}'" for key, value in properties.items()) + ")"
