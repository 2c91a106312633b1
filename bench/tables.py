"""What is sent to make tables and to append to them."""

import time

from bench.wire import Json

# Snapshot ids have 19 digits in real life.
FIRST_ID = 1 << 62


def new_table(name: str, columns: int = 10) -> Json:
    types = ("long", "string", "double", "timestamptz", "boolean")
    fields = [{"id": n + 1, "name": f"column_{n}", "type": types[n % 5], "required": False} for n in range(columns)]
    return {"name": name, "schema": {"type": "struct", "fields": fields}}


def snapshot(number: int) -> Json:
    """With the summary that Spark writes. Its manifest list is a name only."""
    totals = {"records": 1000, "files-size": 81920, "data-files": 1}
    summary = {"operation": "append", "spark.app.id": "local-1767225600000", "changed-partition-count": "1"}
    summary |= {f"added-{name}": str(each) for name, each in totals.items()}
    summary |= {f"total-{name}": str(each * number) for name, each in totals.items()}
    summary |= {f"total-{name}": "0" for name in ("delete-files", "position-deletes", "equality-deletes")}
    return {
        "snapshot-id": FIRST_ID + number,
        **({"parent-snapshot-id": FIRST_ID + number - 1} if number > 1 else {}),
        "sequence-number": number,
        "timestamp-ms": int(time.time() * 1000),
        "manifest-list": f"s3://lakehouse/bench/metadata/snap-{FIRST_ID + number}-1-{number * 7919**9:036x}.avro",
        "schema-id": 0,
        "summary": summary,
    }


def append(after: int, count: int = 1) -> Json:
    """One commit of `count` snapshots, to a table that has `after`."""
    main = {"action": "set-snapshot-ref", "ref-name": "main", "type": "branch"}
    updates = []
    for number in range(after + 1, after + count + 1):
        updates += [
            {"action": "add-snapshot", "snapshot": snapshot(number)},
            {**main, "snapshot-id": FIRST_ID + number},
        ]
    parent = FIRST_ID + after if after else None
    return {
        "requirements": [{"type": "assert-ref-snapshot-id", "ref": "main", "snapshot-id": parent}],
        "updates": updates,
    }


def update(action: str, fields: Json) -> Json:
    return {"requirements": [], "updates": [{"action": action, **fields}]}
