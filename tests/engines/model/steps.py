"""Picks a step, takes it, and checks what it left."""

from engines.model import checks, door_steps, evolution_steps, outside_steps

DOOR_WRITES = {door_steps.insert: 16, door_steps.update: 11, door_steps.delete: 8, door_steps.merge: 10}
DOOR_WRITES |= {door_steps.optimize: 8, door_steps.overwrite: 2, door_steps.block: 4}
WEIGHTS = DOOR_WRITES | {
    outside_steps.pyiceberg_append: 14,
    outside_steps.pyiceberg_overwrite: 10,
    outside_steps.java_append: 7,
    outside_steps.java_delete_by_equality: 20,
    outside_steps.java_delete_by_position: 7,
    outside_steps.java_compact: 4,
    outside_steps.java_merge_manifests: 1,
    outside_steps.roll_back: 3,
    outside_steps.expire_snapshots: 3,
    evolution_steps.add_column: 5,
    evolution_steps.drop_column: 3,
    evolution_steps.rename_column: 3,
    evolution_steps.widen_column: 5,
    evolution_steps.move_column: 2,
    evolution_steps.make_optional: 1,
    evolution_steps.change_spec: 7,
    evolution_steps.change_order: 2,
    evolution_steps.change_properties: 3,
    evolution_steps.upgrade: 3,
}


def take_step(trial):
    """Draws until a step applies to the table, and gives that."""
    logged = len(trial.log)
    while len(trial.log) == logged:
        [step] = trial.rng.choices(list(WEIGHTS), WEIGHTS.values())
        if trial.table.rows or step not in (door_steps.update, door_steps.delete):
            step(trial)
    return step


def run(trial, steps):
    table = trial.table
    door_steps.create(trial)
    trial.refresh()
    for _ in range(steps):
        table.written.clear()
        before, step = trial.snapshot, take_step(trial)
        trial.refresh()
        if table.version >= 3:
            checks.check_lineage(trial)
        if trial.snapshot != before and trial.snapshot["snapshot-id"] not in table.snapshots:
            table.remember(trial.snapshot["snapshot-id"])
            trial.note("snapshot", trial.snapshot["snapshot-id"])
            if step in DOOR_WRITES:
                checks.check_totals(trial)
        checks.check_rows(trial)
        if table.snapshots and (step is outside_steps.expire_snapshots or trial.rng.random() < 0.1):
            checks.check_history(trial)
