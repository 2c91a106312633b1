"""Writes by PyIceberg and by Java, and Carbon's upkeep. A step that does not apply tells no engine anything."""

from engines.model import limits
from engines.model.arrow import to_arrow
from engines.model.schema import FLOATS, dotted
from engines.model.values import value_at
from harness.plans import maintain
from pyiceberg.expressions import In


def pyiceberg_append(trial):
    rows = trial.table.random_rows()
    if limits.pyiceberg_can_write(trial, rows):
        trial.note("PyIceberg appends", trial.table.shown(rows))
        loaded = trial.catalog.load_table(trial.name)
        loaded.append(to_arrow(trial.table.schema, rows, loaded.schema().as_arrow()))
        trial.table.put(rows)


def pyiceberg_overwrite(trial):
    """Or only deletes."""
    table = trial.table
    ids, rows = table.some_ids(3), table.random_rows()[: trial.rng.choice([0, 2])]
    if not ids or not limits.pyiceberg_can_rewrite(trial, rows):
        return
    trial.note(f"PyIceberg replaces the ids {ids} with", table.shown(rows))
    loaded = trial.catalog.load_table(trial.name)
    if rows:
        loaded.overwrite(to_arrow(table.schema, rows, loaded.schema().as_arrow()), In("id", ids))
    else:
        loaded.delete(In("id", ids))
    table.remove([table.rows[each] for each in ids])
    table.put(rows)


def java_append(trial):
    rows = trial.table.random_rows()
    if limits.java_can_write(trial):
        trial.tell_java("append", rows=trial.table.shown(rows))
        trial.table.put(rows)


def java_delete_by_equality(trial):
    """The rows that it adds in the same commit stay, even those with a deleted key."""
    rng, table = trial.rng, trial.table
    if table.version < 2 or not table.rows or not trial.takes_equality_deletes or not limits.java_can_write(trial):
        return
    paths = [path for path in table.schema.primitives() if path[-1].kind not in FLOATS]
    paths = rng.sample(paths, min(rng.choice([1, 1, 2]), len(paths)))
    ids = table.some_ids(2)
    new = table.random_rows()[: rng.randint(0, 1)]
    examples = [table.rows[each] for each in ids] + new
    if not limits.java_can_match(paths, examples):
        return
    specs = [[field["transform"] for field in spec["fields"]] for spec in trial.metadata["partition-specs"]]
    everywhere = any(set(spec) <= {"void"} for spec in specs) and rng.random() < 0.5
    request = {"columns": list(map(dotted, paths)), "beside": None if everywhere else ids[0]}
    answer = trial.tell_java("delete by equality", **request, keys=table.shown(examples), rows=table.shown(new))

    def key_of(row):
        return [value_at(row, path) for path in paths]

    keys = list(map(key_of, examples))
    table.remove([row for each, row in table.rows.items() if each in answer["reached"] and key_of(row) in keys])
    table.put(new)
    table.nested_delete_keys.update(path[-1].key for path in paths if len(path) > 1)


def java_delete_by_position(trial):
    table = trial.table
    if table.version >= 2 and table.rows and limits.java_can_write(trial):
        ids = table.some_ids(3)
        trial.tell_java("delete by position", ids=ids, granularity=trial.rng.choice(["file", "partition"]))
        table.remove([table.rows[each] for each in ids])


def java_compact(trial):
    if trial.table.rows and limits.java_can_write(trial):
        trial.tell_java("compact", ids=trial.rng.choice([[], trial.table.some_ids(4)]))


def java_merge_manifests(trial):
    if trial.table.rows and limits.java_can_write(trial):
        trial.tell_java("merge manifests")


def roll_back(trial):
    """Or forward again, to a snapshot that an earlier rollback left."""
    if len(trial.table.snapshots) > 1:
        snapshot = trial.rng.choice(list(trial.table.snapshots)[-6:])
        trial.tell_java("roll back", snapshot=snapshot)
        trial.table.restore(snapshot)


def expire_snapshots(trial):
    trial.note("Carbon", "maintain")
    run = maintain(trial.owner, trial.name)
    assert {run[step]["outcome"] for step in ("expire_snapshots", "remove_orphans")} <= {"done", "nothing_to_do"}, run
    left = {each["snapshot-id"] for each in trial.owner.metadata(trial.name).get("snapshots", [])}
    trial.table.snapshots = {each: held for each, held in trial.table.snapshots.items() if each in left}
