"""What must hold after a step."""

import json
from collections import Counter
from dataclasses import replace
from functools import partial

from engines.model import limits, sql
from engines.model.arrow import from_arrow
from engines.model.expressions import expression, pyiceberg_literal
from engines.model.filters import EVERYTHING, random_filter
from engines.model.values import shown, value_at
from pyiceberg.expressions import BooleanExpression
from pyiceberg.io.pyarrow import ArrowScan

LINEAGE = ("_row_id", "_last_updated_sequence_number")


def assert_same(reader, found, wanted):
    """As text, in which NaN equals itself and -0.0 differs from 0.0."""
    found, wanted = (Counter(json.dumps(row, ensure_ascii=False) for row in rows) for rows in (found, wanted))
    lines = [f"lacks {row}" for row in wanted - found] + [f"adds  {row}" for row in found - wanted]
    assert not lines, "\n".join([f"{reader} differs from the model:", *lines])


def check_totals(trial):
    summary, totals = trial.snapshot["summary"], trial.manifests["totals"]
    stated = {key: int(summary[key]) for key in totals}
    assert stated == totals, f"the summary says {stated}, and the manifests {totals}"


def check_lineage(trial):
    """A row keeps its id for life, and its sequence number until it is written. Rows from format 2 may have none."""
    table = trial.table
    rows = trial.owner.sql(f"SELECT id, {', '.join(LINEAGE)} FROM {trial.name}")
    seen = {int(each): tuple(value and int(value) for value in lineage) for each, *lineage in rows}
    assert seen.keys() == table.rows.keys(), f"the door has the ids {sorted(seen)}, not {sorted(table.rows)}"
    if rows and "first-row-id" in trial.snapshot:
        row_ids = {row_id for row_id, _ in seen.values()} & set(range(trial.metadata["next-row-id"]))
        assert len(row_ids) == len(seen), f"a _row_id is missing, repeated or not yet given out: {seen}"
    for each, found in seen.items():
        row_id, sequence_number = table.lineage.get(each, (None, None))
        if row_id is None:
            row_id, sequence_number = found
        if each in table.written:
            sequence_number = trial.snapshot["sequence-number"]
        assert found == (row_id, sequence_number), f"id {each} has the lineage {found}, not {row_id, sequence_number}"
    table.lineage = seen


def check_java(trial, condition):
    table = trial.table
    condition = condition.keeping(partial(limits.java_can_filter, trial))
    request, wanted = {"do": "read", "filter": expression(condition)}, table.shown(table.where(condition))
    found = trial.java.ask(trial.name, request | {"lineage": True})["rows"]
    lineage = {row["id"]: tuple(map(row.pop, LINEAGE)) for row in found if table.version >= 3}
    assert_same("Java", found, wanted)
    assert lineage.items() <= table.lineage.items(), f"Java has the lineage {lineage}, the door {table.lineage}"
    if limits.java_can_read_a_plan(trial):
        assert_same("Java with Carbon's plan", trial.java.ask(trial.name, request, "server")["rows"], wanted)


def check_pyiceberg(trial, condition):
    table = trial.table
    if limits.pyiceberg_can_read(trial):
        condition = condition.keeping(partial(limits.pyiceberg_can_filter, trial))
        row_filter = BooleanExpression.model_validate(expression(condition, pyiceberg_literal))
        loaded = trial.catalog.load_table(trial.name)
        # The scan's own methods end in calls that PyArrow lacks for some nested types.
        reader = ArrowScan(loaded.metadata, loaded.io, loaded.schema(), row_filter)
        batches = reader.to_record_batches(loaded.scan(row_filter).plan_files())
        assert_same("PyIceberg", from_arrow(table.schema, batches), table.shown(table.where(condition)))


def check_door(trial, condition):
    table, query = trial.table, f"FROM {trial.name} WHERE {condition.sql()}"
    wanted = table.shown(table.where(condition))
    assert_same("The door without pruning", trial.select(table.schema, query, pruning=False), wanted)
    assert_same("The door", trial.select(table.schema, query), wanted)


def check_some_columns(trial, condition):
    """A scan must also read the columns that only its filter and its deletes need. Without any, it counts."""
    rows, paths = trial.table.where(condition), list(trial.table.schema.paths(["struct"]))
    paths = trial.rng.sample(paths, trial.rng.randint(0, 2))
    source = f"FROM {trial.name} WHERE {condition.sql()}"
    if not paths:
        counted = trial.execute(f"SELECT count(*) {source}")
        assert counted == [[str(len(rows))]], f"it counts {counted}, not {len(rows)}"
        return
    query = f"SELECT {', '.join(sql.quoted(*path) for path in paths)} {source}"
    trial.note("the door reads", query)
    found = trial.select(replace(trial.table.schema, fields=[path[-1] for path in paths]), query)
    wanted = [[shown(path[-1], value_at(row, path)) for path in paths] for row in rows]
    assert_same("The door", [list(row.values()) for row in found], wanted)


def check_rows(trial):
    condition = EVERYTHING if trial.rng.random() < 0.25 else random_filter(trial.rng, trial.table)
    trial.note("all read", condition.sql())
    by_java = trial.background.submit(check_java, trial, condition)
    try:
        check_door(trial, condition)
        if trial.rng.random() < 0.4:
            check_some_columns(trial, condition)
        check_pyiceberg(trial, condition)
    finally:
        by_java.exception()  # waits, so that the next request finds Java idle
    by_java.result()


def check_history(trial):
    snapshot = trial.rng.choice(list(trial.table.snapshots))
    schema, rows, _ = trial.table.snapshots[snapshot]
    found = trial.select(schema, f"FROM {trial.name} AT (VERSION => {snapshot})")
    assert_same(f"The door at snapshot {snapshot}", found, [shown(schema, row) for row in rows.values()])
