"""Writes in SQL to a table of customers, each with a plain model of what it does."""

from typing import NamedTuple

from harness.policies import alphanum

COLUMNS = {"id": "long", "region": "string", "email": "string", "visits": "long"}
REGIONS = "EU", "US"


class Row(NamedTuple):
    id: int
    region: str
    email: str
    visits: int

    @classmethod
    def new(cls, id):
        return cls(id, REGIONS[id % 2], f"secret{id}@example.org", 0)

    @classmethod
    def parse(cls, cells):
        id, region, email, visits = cells
        return cls(int(id), region, email, int(visits))


def seen_in(region, rows):
    """What the policy leaves to a reader of that region."""
    return sorted(row._replace(email=alphanum(row.email)) for row in rows if row.region == region)


def values(ids):
    return "VALUES " + ", ".join(str(tuple(Row.new(id))) for id in ids)


# Each gives a statement, and a function from the rows before it to the rows after it and the number that it changed.


def insert(table, old_id, new_id):
    ids = new_id, new_id + 1
    return f"INSERT INTO {table} {values(ids)}", lambda rows: ([*rows, *map(Row.new, ids)], len(ids))


def update(table, old_id, new_id):
    """It moves rows to the other region, and so from one reader to another."""

    def apply(rows):
        chosen = [row for row in rows if row.id % 3 == old_id % 3]
        moved = [row._replace(region="US" if row.region == "EU" else "EU", visits=row.visits + 1) for row in chosen]
        return [row for row in rows if row not in chosen] + moved, len(moved)

    changes = "region = if(region = 'EU', 'US', 'EU'), visits = visits + 1"
    return f"UPDATE {table} SET {changes} WHERE id % 3 = {old_id % 3}", apply


def delete(table, old_id, new_id):
    def apply(rows):
        kept = [row for row in rows if row.id != old_id]
        return kept, len(rows) - len(kept)

    return f"DELETE FROM {table} WHERE id = {old_id}", apply


def merge(table, old_id, new_id):
    ids = old_id, old_id ^ 1, new_id

    def apply(rows):
        matched = [row for row in rows if row.id in ids]
        updated = [row._replace(visits=row.visits + 1) for row in matched if row.id != old_id]
        added = [Row.new(id) for id in ids if all(row.id != id for row in matched)]
        return [row for row in rows if row.id not in ids] + updated + added, len(matched) + len(added)

    return (
        f"MERGE INTO {table} t USING ({values(ids)}) s({', '.join(COLUMNS)}) ON t.id = s.id"
        f" WHEN MATCHED AND t.id = {old_id} THEN DELETE"
        " WHEN MATCHED THEN UPDATE SET visits = t.visits + 1"
        " WHEN NOT MATCHED THEN INSERT VALUES (s.id, s.region, s.email, s.visits)"
    ), apply


KINDS = insert, update, delete, merge
