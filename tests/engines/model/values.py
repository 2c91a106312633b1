"""Random values, many of them at an edge.

Dates, times and decimals are the integers that Iceberg stores, bytes are in hexadecimal, and a map is a list of pairs.
A struct is a dict by its fields' keys. So values order as Iceberg's do, and no change of schema changes them.
"""

import math
import struct
from datetime import date, datetime, timedelta
from decimal import Decimal
from uuid import UUID

from engines.model.schema import NANOSECONDS, TIMESTAMPS

EPOCH = datetime(1970, 1, 1)
DAY_SECONDS = 86400
FIRST_DAY, LAST_DAY = ((day - EPOCH.date()).days for day in (date.min, date.max))
DAYS = [0, -1, 1, -31, -32, 31, 59, -365, -366, 365, -7154, 11016, 19723]
LAST_LETTER = "\U0010ffff"
# Bounds keep 16 characters, and the upper one adds 1 to the last.
WORDS = ["", "a", "ab", "abc", "b", "A", " ", "it's", "a/b=c%", "null", "é", "éa", "日本語", "\uffee", "😀", "😀a"]
WORDS += ["Universidad de Ávila", "sixteen letters.", "sixteen letters.a", "sixteen letters.b", "日本語のなまえ" * 3]
WORDS += ["x" * 15 + ending + "z" for ending in ("\x7f", "\ud7ff", "\uffff", "😀", LAST_LETTER)]
WORDS += [LAST_LETTER * 17, "long " * 60]
BLOBS = ["", "00", "0000", "7f", "80", "ff", "ff00", "c328", "61" * 16, "61" * 17, "61" * 15 + "ffff", "ff" * 17]
LARGEST = {"float": 3.4028234663852886e38, "double": 1.7976931348623157e308}


def ticks_per_second(kind):
    return 10**9 if kind in NANOSECONDS else 10**6


def integer_range(field):
    if field.kind == "decimal":
        return 1 - 10**field.size, 10**field.size - 1
    half = 2 ** (31 if field.kind == "int" else 63)
    return -half, half - 1


def random_timestamp(rng, kind):
    second = ticks_per_second(kind)
    day = DAY_SECONDS * second
    if rng.random() < 0.1:
        first, last = (-106_750, 106_750) if kind in NANOSECONDS else (FIRST_DAY, LAST_DAY)
        return rng.choice([first * day, (last + 1) * day - 1])
    return rng.choice(DAYS) * day + rng.choice([0, 0, -1, 1, 12]) * 3600 * second + rng.choice([0, 0, -1, 1, 999, 1000])


def random_primitive(rng, field):
    match field.kind:
        case "boolean":
            return rng.random() < 0.5
        case "int" | "long" | "decimal":
            low, high = integer_range(field)
            low += 16 * field.tame
            near = min(max(rng.choice([0, 127, -128, 2**31, -(2**31), 2**63]) + rng.randint(-1, 1), low), high)
            return rng.choice([low, high, rng.randint(low, high), near, near, *[rng.randint(-21, 21)] * 7])
        case "float" | "double":
            edges = [math.nan, math.nan, 0.0, -0.0, math.inf, -math.inf, LARGEST[field.kind], 1e-45, 0.1]
            value = rng.choice(edges + [rng.randint(-12, 12) / 4] * 9)
            return struct.unpack("f", struct.pack("f", value))[0] if field.kind == "float" else value
        case "date":
            return rng.choice([*DAYS, FIRST_DAY, LAST_DAY, rng.randint(-30000, 30000)])
        case "time":
            return rng.choice([0, 1, 1000, 43200 * 10**6, DAY_SECONDS * 10**6 - 1, rng.randrange(DAY_SECONDS * 10**6)])
        case "string":
            return rng.choice(WORDS)
        case "binary":
            return rng.choice(BLOBS)
        case "fixed" | "uuid":
            first, rest = rng.choices(["00", "01", "7f"] + ["80", "ff"] * (not field.tame), k=2)
            return first + rest * ((field.size or 16) - 1)
    return random_timestamp(rng, field.kind)


def random_value(rng, field):
    if not field.required and rng.random() < 0.2:
        return None
    match field.kind:
        case "struct":
            return {inner.key: random_value(rng, inner) for inner in field.fields}
        case "list":
            return [random_value(rng, field.fields[0]) for _ in range(rng.randint(0, 3))]
        case "map":
            keys = sorted({random_value(rng, field.fields[0]) for _ in range(rng.randint(0, 3))})
            return [[key, random_value(rng, field.fields[1])] for key in keys]
    return random_primitive(rng, field)


def value_at(row, path):
    for field in path:
        row = None if row is None else row.get(field.key, field.default)
    return row


def shown(field, value, primitive=lambda field, value: value):
    """As a reader with this schema gives it: structs by name, with defaults for the fields that came later."""
    if value is None:
        return None
    match field.kind:
        case "struct":
            return {inner.name: shown(inner, value_at(value, [inner]), primitive) for inner in field.fields}
        case "list":
            return [shown(field.fields[0], element, primitive) for element in value]
        case "map":
            return [(primitive(field.fields[0], key), shown(field.fields[1], held, primitive)) for key, held in value]
    return primitive(field, value)


def parts_of(field, value):
    """It and every value inside it, each with its field."""
    yield field, value
    for inner in field.fields if value else []:
        if field.kind == "struct":
            held = [value_at(value, [inner])]
        else:
            held = value if field.kind == "list" else [pair[inner.name == "value"] for pair in value]
        for each in held:
            yield from parts_of(inner, each)


def as_text(field, value):
    """Of a primitive, in the form that both a cast in SQL and Iceberg's JSON take."""
    match field.kind:
        case "decimal":
            return f"{Decimal(f'{value}e-{field.scale}'):f}"
        case "date":
            return (EPOCH + timedelta(value)).date().isoformat()
        case "time":
            return (EPOCH + timedelta(microseconds=value)).time().isoformat()
        case "uuid":
            return str(UUID(value))
        case kind if kind in TIMESTAMPS:
            seconds, ticks = divmod(value, ticks_per_second(kind))
            fraction = str(ticks + ticks_per_second(kind))[1:]
            return f"{(EPOCH + timedelta(seconds=seconds)).isoformat()}.{fraction}{'+00:00' * ('tz' in kind)}"
    return str(value)
