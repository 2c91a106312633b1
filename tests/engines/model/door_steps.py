"""Writes through the SQL door."""

from engines.model import sql
from engines.model.filters import EVERYTHING, Predicate, random_filter
from engines.model.layouts import Term, random_properties, random_terms
from engines.model.values import random_value
from harness.api import ok


def create(trial):
    rng, table = trial.rng, trial.table
    properties = {"format-version": table.version, "history.expire.max-snapshot-age-ms": 1, **random_properties(rng)}
    if not trial.made_by_sql:
        request = {"schema": table.schema.type_json(), "properties": {key: str(properties[key]) for key in properties}}
        trial.note(f"create {trial.name}", request)
        ok(trial.owner.create(trial.name, **request))
        return
    table.partition_by(random_terms(rng, table.schema))
    table.order = random_terms(rng, table.schema)
    clauses = [f"CREATE TABLE {trial.name} ({', '.join(map(sql.definition, table.columns))})"]
    for clause, terms in (("PARTITIONED", table.spec), ("SORTED", table.order)):
        clauses += [f"{clause} BY ({', '.join(map(Term.sql, terms))})"] * bool(terms)
    trial.execute(" ".join([*clauses, "WITH", sql.settings(properties)]))


def change(trial, statement, put=(), removed=()):
    counted = trial.execute(statement)
    assert counted == [[str(len(put) + len(removed))]], f"it counts {counted}, not {len(put) + len(removed)}"
    trial.table.remove(removed)
    trial.table.put(put)


def some_columns(trial):
    others = trial.table.columns[1:]
    return trial.rng.sample(others, trial.rng.randint(1, min(3, len(others))))


def target(trial):
    rng, table = trial.rng, trial.table
    if table.rows and rng.random() < 0.4:
        return Predicate("in", (table.columns[0],), tuple(table.some_ids(3)))
    return EVERYTHING if rng.random() < 0.05 else random_filter(rng, table)


def insert(trial):
    """A column that it leaves out gets its default."""
    table = trial.table
    columns = [each for each in table.columns if (each.required and each.default is None) or trial.rng.random() < 0.9]
    rows = [{column.key: row[column.key] for column in columns} for row in table.random_rows()]
    names = ", ".join(map(sql.quoted, columns))
    change(trial, f"INSERT INTO {trial.name} ({names}) {sql.values_of(columns, rows)}", put=rows)


def update(trial):
    columns, condition = some_columns(trial), target(trial)
    new = {column.key: random_value(trial.rng, column) for column in columns}
    assignments = ", ".join(f"{sql.quoted(column)} = {sql.literal(column, new[column.key])}" for column in columns)
    rows = [row | new for row in trial.table.where(condition)]
    change(trial, f"UPDATE {trial.name} SET {assignments} WHERE {condition.sql()}", put=rows)


def delete(trial):
    condition = target(trial)
    change(trial, f"DELETE FROM {trial.name} WHERE {condition.sql()}", removed=trial.table.where(condition))


def merge(trial):
    rng, table, columns = trial.rng, trial.table, some_columns(trial)
    matched, new = table.random_rows(table.some_ids(4)), table.random_rows()[:3]
    names = {column: f"s{column.key}" for column in table.columns}
    source_id, *_ = names.values()
    text = f"MERGE INTO {trial.name} USING ({sql.values_of(table.columns, matched + new)})"
    text += f" AS source({', '.join(names.values())}) ON id = {source_id}"
    unmatched = table.rows.keys() - set(map(table.id_of, matched))
    actions = rng.sample(["delete", "update", "insert", "by source"], rng.randint(1, 4))
    put, removed = [], []
    if "delete" in actions:
        text += f" WHEN MATCHED AND {source_id} % 2 = 0 THEN DELETE"
        removed += [row for row in matched if table.id_of(row) % 2 == 0]
        matched = [row for row in matched if table.id_of(row) % 2 == 1]
    if "update" in actions:
        text += f" WHEN MATCHED THEN UPDATE SET {', '.join(f'{sql.quoted(each)} = {names[each]}' for each in columns)}"
        put += [table.rows[table.id_of(row)] | {each.key: row[each.key] for each in columns} for row in matched]
    if "insert" in actions:
        text += f" WHEN NOT MATCHED THEN INSERT VALUES ({', '.join(names.values())})"
        put += new
    if "by source" in actions:
        condition = target(trial)
        text += f" WHEN NOT MATCHED BY SOURCE AND {condition.sql()} THEN DELETE"
        removed += [row for row in table.where(condition) if table.id_of(row) in unmatched]
    change(trial, text, put, removed)


def optimize(trial):
    how = trial.rng.choice(["", "", "FULL", "MIN FILES 2", "REWRITE MANIFESTS", f"WHERE {target(trial).sql()}"])
    trial.execute(f"OPTIMIZE {trial.name} {how}")


def overwrite(trial):
    """Its rows are new ones, with ids of their own in format 3."""
    table, condition = trial.table, target(trial)
    kept = table.where(condition)
    table.rows, table.lineage = {}, {}
    change(trial, f"INSERT OVERWRITE {trial.name} FROM {trial.name} WHERE {condition.sql()}", put=kept)


def block(trial):
    """The delete sees the insert, whose snapshot is then not the last."""
    table, rows, condition = trial.table, trial.table.random_rows(), target(trial)
    table.put(rows)
    table.written.clear()
    statements = f"INSERT INTO {trial.name} {sql.values_of(table.columns, rows)}; DELETE FROM {trial.name}"
    change(trial, f"BEGIN ATOMIC {statements} WHERE {condition.sql()}; END", removed=table.where(condition))
