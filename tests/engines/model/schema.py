"""Random schemas. A table's schema is a struct, and a path is the fields from a column down to one inside it."""

import dataclasses
import itertools

FLOATS = ("float", "double")
NANOSECONDS = ("timestamp_ns", "timestamptz_ns")
TIMESTAMPS = ("timestamp", "timestamptz", *NANOSECONDS)
BYTES = ("binary", "fixed", "uuid")
PRIMITIVES = ("boolean", "int", "long", "decimal", "decimal", "string", "string", "date", "time")
PRIMITIVES += FLOATS + TIMESTAMPS + BYTES
# On both sides of each change of width, in DuckDB or in Parquet.
PRECISIONS = (2, 4, 5, 9, 10, 18, 19, 38)


@dataclasses.dataclass(eq=False)
class Field:
    """`key` stays through every change. It is the model's own, so that a wrong field id in the table shows."""

    key: int
    name: str
    kind: str
    required: bool = False
    size: int = 0  # a decimal's precision, or the length of a fixed
    scale: int = 0
    fields: list = dataclasses.field(default_factory=list)
    default: object = None
    tame: bool = False  # its numbers keep off the lowest, and its UUIDs are positive in both halves

    def paths(self, through=("struct", "list", "map")):
        """To each field below it, but for the keys of maps."""
        for field in self.fields[self.kind == "map" :] if self.kind in through else []:
            yield (field,)
            yield from ((field, *path) for path in field.paths(through))

    def primitives(self):
        """The paths that have one value in a row."""
        return [path for path in self.paths(["struct"]) if not path[-1].fields]

    def family(self):
        return [self, *(below for field in self.fields for below in field.family())]

    def type_json(self):
        inner = {field.name: field for field in self.fields}
        match self.kind:
            case "decimal":
                return f"decimal({self.size}, {self.scale})"
            case "fixed":
                return f"fixed[{self.size}]"
            case "struct":
                fields = [
                    {"id": field.key, "name": name, "required": field.required, "type": field.type_json()}
                    for name, field in inner.items()
                ]
                return {"type": "struct", "fields": fields}
            case "list" | "map":
                parts = {"type": self.kind, f"{self.fields[-1].name}-required": self.fields[-1].required}
                for name, field in inner.items():
                    parts |= {name: field.type_json(), f"{name}-id": field.key}
                return parts
        return self.kind


def dotted(path):
    return ".".join(field.name for field in path)


class FieldMaker:
    """With `for_sql` it leaves out what the door's SQL cannot declare: fixed, and required fields inside a column."""

    def __init__(self, rng):
        self.rng, self.keys, self.made = rng, itertools.count(1), []

    def name(self):
        return self.rng.choice(["c", "c", "c", "c", "Big", "two words ", "año"]) + str(next(self.keys))

    def schema(self, version, for_sql):
        columns = [Field(next(self.keys), "id", "long", required=True, tame=True)]
        for _ in range(self.rng.randint(2, 6)):
            columns.append(self.field(self.name(), version, for_sql))
            columns[-1].required = self.rng.random() < 0.2
        return Field(0, "", "struct", required=True, fields=columns)

    def field(self, name, version, for_sql, depth=2):
        rng = self.rng
        kinds = [kind for kind in PRIMITIVES if version >= 3 or kind not in NANOSECONDS]
        kinds = [kind for kind in kinds if not for_sql or kind != "fixed"]
        field = Field(
            next(self.keys), name, rng.choice(kinds + ["struct", "struct", "struct", "list", "map"] * (depth > 0))
        )
        field.tame = rng.random() < 0.5
        if field.kind == "decimal":
            field.size = rng.choice(PRECISIONS)
            field.scale = rng.choice([0, 2, 2, field.size // 2, field.size])
        if field.kind == "fixed":
            field.size = rng.choice([1, 3, 16, 20])
        names = {"struct": [self.name() for _ in range(rng.randint(1, 3))], "list": ["element"], "map": ["value"]}
        for inner in names.get(field.kind, []):
            field.fields.append(self.field(inner, version, for_sql, depth - 1))
            field.fields[-1].required = not for_sql and rng.random() < 0.3
        if field.kind == "map":
            field.fields.insert(0, Field(next(self.keys), "key", rng.choice(["string", "int", "date"]), required=True))
        self.made.append(field)
        return field
