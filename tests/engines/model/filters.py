"""Random filters with the door's meaning: a null passes no comparison, NaN is the largest number, and -0.0 is 0.0."""

import operator
from dataclasses import dataclass, replace

from engines.model import sql
from engines.model.schema import FLOATS
from engines.model.values import random_primitive, value_at

COMPARISONS = {"lt": "<", "lt-eq": "<=", "gt": ">", "gt-eq": ">=", "eq": "=", "not-eq": "<>"}
ORDERS = {"lt": operator.lt, "lt-eq": operator.le, "gt": operator.gt, "gt-eq": operator.ge}
OPPOSITES = {"lt": "gt-eq", "gt": "lt-eq", "eq": "not-eq", "in": "not-in", "is-null": "not-null", "is-nan": "not-nan"}
OPPOSITES |= {"starts-with": "not-starts-with", "and": "or"}
OPPOSITES |= {right: left for left, right in OPPOSITES.items()}


def rank(value):
    return (1, 0) if value != value else (0, value)


@dataclass(frozen=True)
class Predicate:
    op: str
    path: tuple
    values: tuple = ()

    @property
    def field(self):
        return self.path[-1]

    def opposite(self):
        return replace(self, op=OPPOSITES[self.op])

    def matches(self, row):
        value = value_at(row, self.path)
        if value is None or self.op.endswith("null"):
            return (value is None) == (self.op == "is-null")
        if self.op in ORDERS:
            return ORDERS[self.op](rank(value), rank(self.values[0]))
        if self.op.endswith("with"):
            found = value.startswith(self.values[0])
        else:
            found = value != value if self.op.endswith("nan") else rank(value) in map(rank, self.values)
        return found != self.op.startswith("not-")

    def sql(self):
        column, no = sql.quoted(*self.path), "NOT " * self.op.startswith("not-")
        values = ", ".join(sql.literal(self.field, value) for value in self.values)
        if self.op in COMPARISONS:
            return f"{column} {COMPARISONS[self.op]} {values}"
        return {
            "in": f"{column} {no}IN ({values})",
            "null": f"{column} IS {no}NULL",
            "nan": f"{no}isnan({column})",
            "with": f"{no}starts_with({column}, {values})",
        }[self.op.split("-")[-1]]

    def keeping(self, can_take):
        return self if can_take(self) else EVERYTHING


@dataclass(frozen=True)
class Junction:
    """`with_not` changes only how it is written in SQL."""

    op: str
    parts: tuple
    with_not: bool = False

    def opposite(self):
        return Junction(OPPOSITES[self.op], tuple(part.opposite() for part in self.parts))

    def matches(self, row):
        return (all if self.op == "and" else any)(part.matches(row) for part in self.parts)

    def sql(self):
        if self.with_not:
            return f"NOT {self.opposite().sql()}"
        return "(" + (f" {self.op.upper()} ".join(part.sql() for part in self.parts) or "true") + ")"

    def keeping(self, can_take):
        """A filter that lets at least the same rows through, with only the predicates that an engine can take."""
        return Junction(self.op, tuple(part.keeping(can_take) for part in self.parts))


EVERYTHING = Junction("and", ())


def random_predicate(rng, table):
    """Mostly on values that the table has, and often on a column that it was partitioned by."""
    paths = list(table.schema.paths(["struct"]))
    path = rng.choice(paths + [path for path in paths if path[-1].key in table.transforms] * 2)
    field = path[-1]
    present = [value for row in table.rows.values() if (value := value_at(row, path)) is not None]

    def pick():
        return rng.choice(present) if present and rng.random() < 0.75 else random_primitive(rng, field)

    ops = ["is-null", "not-null"] + [*COMPARISONS, "eq", "in", "not-in"] * (not field.fields)
    ops += ["is-nan", "not-nan"] * (field.kind in FLOATS)
    ops += ["starts-with", "starts-with", "not-starts-with"] * (field.kind == "string")
    op = rng.choice(ops)
    if op.endswith("with"):
        return Predicate(op, path, (pick()[: rng.choice([1, 2, 3, 16, 17])],))
    count = rng.randint(1, 4) if op.endswith("in") else int(op in COMPARISONS)
    return Predicate(op, path, tuple(pick() for _ in range(count)))


def random_filter(rng, table, depth=2):
    if depth == 0 or rng.random() < 0.6:
        return random_predicate(rng, table)
    parts = tuple(random_filter(rng, table, depth - 1) for _ in range(2))
    return Junction(rng.choice(["and", "or"]), parts, with_not=rng.random() < 0.3)
