"""Seeded random queries over random histories: each refresh gives what the query gives."""

import random
from collections import Counter

import pyarrow as pa
import pytest
from harness.lake import EVERY_WAY_TO_WRITE, long_unless
from harness.pipelines import Pipeline

TABLES = "a", "b", "c"
COLUMNS = pa.schema({"k": pa.int32(), "g": pa.string(), "x": pa.int32()})
CONDITIONS = "x > 0", "x IS NULL OR k < 3", "g <> 'p'", "k % 2 = 0", "g IS NOT NULL", "x BETWEEN -1 AND 2"
AGGREGATES = (
    "count(*)",
    "count(x)",
    "sum(x)",
    "min(x)",
    "max(g)",
    "sum(CAST(x AS DECIMAL(9, 2)))",
    "sum(CAST(x AS DOUBLE) / 4)",
    "sum(x) FILTER (WHERE k > 1)",
)
RECOMPUTED = "count(DISTINCT x)", "avg(x)", "sum(x) + 1", "max(x) - min(x)"


def linear(chance, sources, depth):
    """A query with the tables' own columns."""
    kind = chance.choice(["table", "filter", "project", "union", "join", "with"]) if depth else "table"
    if kind == "table":
        return f"SELECT k, g, x FROM {chance.choice(sources)}"
    left, right = (linear(chance, sources, chance.randrange(depth)) for _ in range(2))
    on = chance.choice(["l.k = r.k", "l.k = r.k AND l.x <= r.x", "l.g IS NOT DISTINCT FROM r.g AND l.k = r.k + 1"])
    return {
        "filter": f"SELECT * FROM ({left}) AS s WHERE {chance.choice(CONDITIONS)}",
        "project": f"SELECT k % 3 AS k, coalesce(g, 'none') AS g, nullif(x, 1) * 2 AS x FROM ({left}) AS s",
        "union": f"SELECT * FROM ({left}) AS l UNION ALL SELECT * FROM ({right}) AS r",
        "join": f"SELECT l.k, r.g, l.x + r.x AS x FROM ({left}) AS l JOIN ({right}) AS r ON {on}",
        "with": f"WITH w{depth} AS ({left}) SELECT l.k, r.g, r.x FROM w{depth} l, w{depth} r WHERE {on}",
    }[kind]


def on_top(chance, rows):
    keys = ", ".join(chance.sample(["k", "g"], chance.randint(1, 2)))

    def some(choices, count):
        return ", ".join(f"{each} AS v{place}" for place, each in enumerate(chance.sample(choices, count)))

    merged, mixed = some(AGGREGATES, chance.randint(1, 3)), some(AGGREGATES + RECOMPUTED * 2, 1)
    return chance.choice(
        [
            rows,
            f"SELECT {keys} FROM ({rows}) AS s",
            f"SELECT DISTINCT {keys} FROM ({rows}) AS s",
            f"SELECT {keys}, {merged} FROM ({rows}) AS s GROUP BY {keys}",
            f"SELECT {merged}, {keys} FROM ({rows}) AS s GROUP BY {keys}",
            f"SELECT {keys}, {mixed} FROM ({rows}) AS s GROUP BY {keys}",
            f"SELECT {keys}, {merged} FROM ({rows}) AS s GROUP BY {keys} HAVING count(*) > 1",
            f"SELECT {merged} FROM ({rows}) AS s",
            f"SELECT l.k, r.x FROM ({rows}) AS l LEFT JOIN c AS r ON l.k = r.k",
        ]
    )


class History:
    def __init__(self, shop, chance, engine):
        self.shop, self.chance, self.engine, self.catalog = shop, chance, engine, shop.principal.catalog()
        self.formats = {}
        for table in TABLES:
            self.formats[table] = way = (
                chance.choice(list(EVERY_WAY_TO_WRITE)[1:]) if table != "a" else "2-copy-on-write"
            )
            properties = (
                EVERY_WAY_TO_WRITE[way].replace("WITH", "TBLPROPERTIES").replace("= 2", "= '2'").replace("= 3", "= '3'")
            )
            layout = chance.choice(["", "PARTITIONED BY (g)"])
            shop.sql(f"CREATE TABLE {table} (k INT, g STRING, x INT) {layout} {properties}")

    def some_rows(self):
        pick = self.chance.choice
        rows = [(pick([None, 0, 1, 2, 3]), pick([None, "p", "q"]), pick([None, -2, 0, 1, 2])) for _ in range(4)]
        return rows + rows[: pick([0, 2])]

    def by_pyiceberg(self, table, only_appends):
        loaded = self.catalog.load_table(f"sales.{table}")
        rows = pa.Table.from_pylist([dict(zip(COLUMNS.names, row, strict=True)) for row in self.some_rows()], COLUMNS)
        kind = "append" if only_appends else self.chance.choice(["append", "delete", "overwrite"])
        if kind == "append":
            loaded.append(rows)
        elif kind == "delete":
            loaded.delete(f"k = {self.chance.randrange(4)}")
        else:
            loaded.overwrite(rows, f"k >= {self.chance.randrange(4)}")

    def commit(self, only_appends):
        table, pick = self.chance.choice(TABLES), self.chance.choice
        if self.formats[table] == "2-copy-on-write" and pick([True, False]):
            return self.by_pyiceberg(table, only_appends)
        insert = f"INSERT INTO {table} VALUES {str(self.some_rows())[1:-1].replace('None', 'NULL')}"
        appends = [insert, insert, insert, f"OPTIMIZE {table} FULL"]
        others = [
            f"DELETE FROM {table} WHERE {pick(CONDITIONS)}",
            f"DELETE FROM {table} WHERE {pick(['true', 'k IS NULL', 'g IS NULL'])}",
            f"UPDATE {table} SET {pick(['x = x + 1', 'x = NULL', 'k = 1', 'x = x'])} WHERE {pick(CONDITIONS)}",
            f"UPDATE {table} SET g = {pick(['NULL', repr('q')])} WHERE {pick(CONDITIONS)}",
        ]
        self.shop.sql(pick(appends if only_appends else appends + others))


@pytest.mark.filterwarnings("ignore:Delete operation did not match")
@pytest.mark.parametrize(
    ("engine", "seed"),
    long_unless(
        lambda engine, seed: engine == "duckdb" and seed < 3,
        [("duckdb", seed) for seed in range(60)] + [("spark", seed) for seed in range(4)],
    ),
)
def test_each_refresh_gives_what_a_recomputation_gives(tenant, engine, seed):
    shop, chance = Pipeline(tenant), random.Random(seed)
    history = History(shop, chance, engine)
    for _ in range(chance.choice([0, 6, 6])):
        history.commit(only_appends=True)
    below = linear(chance, TABLES, 1)
    shop.create("below", below)
    views = {f"v{number}": on_top(chance, linear(chance, (*TABLES, "below"), 2)) for number in range(7)}
    for name, query in views.items():
        shop.create(name, query)

    methods = Counter()
    for step in range(10 if engine == "duckdb" else 4):
        for _ in range(chance.randint(1, 4)):
            history.commit(only_appends=step % 3 == 0 or (engine == "spark" and step < 3))
        for name in chance.sample(list(views), 5):
            [[method, reason, *_]] = shop.sql(f"REFRESH MATERIALIZED VIEW {name}")
            query = views[name]
            recomputed = shop.rows(query.replace("FROM below", f"FROM ({below}) AS below"))
            assert shop.rows(name) == recomputed, (step, method, reason, query)
            methods[method] += 1
            # Only a lone row of aggregates may need more than the changes.
            assert "changes alone" not in reason or query.endswith(" AS s"), query
    assert methods["append"] + methods["merge"] > 0
    for name, query in views.items():
        shop.sql(f"REFRESH MATERIALIZED VIEW {name}")
        read = history.catalog.load_table(f"sales.{name}").scan().to_arrow()
        assert read.num_rows == shop.rows(query).total(), query
