"""Tables that DuckDB's Iceberg extension damages, as it did behind the SQL door of the release 5a57911.

`python -m upgrade.damage`, with that release as CARBON_TEST_BINARY, records them in tests/upgrade/damaged.
"""

import json
import tarfile
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from uuid import UUID

from harness.api import ok
from harness.openapi import description
from harness.server import Server

from upgrade.record import anonymous, check_anonymous, make_lasting, stopping

FOLDER = Path(__file__).parent / "damaged"
KEYS = [UUID(int=number * 0x0B1D_0000_0000_0000_0001_0000_0000_0007) for number in range(20)]
V3 = "WITH ('format-version' = 3)"


@dataclass
class Case:
    """`steps` make the table `{}`. `filters` have the ids that each must give, in SQL and in PyIceberg alike."""

    fault: str | None
    steps: list[str]
    ids: list[int]
    filters: dict[str, list[int]] = field(default_factory=dict)
    misleads_pyiceberg: bool = True
    has_nanoseconds: bool = False  # for which PyIceberg has no literal

    def statements(self, name):
        return [step.format(name) for step in self.steps]


def deletes_after_a_new_spec(properties=""):
    steps = [
        f"CREATE TABLE {{}} (id INT, d DATE) PARTITIONED BY (month(d)) {properties}",
        "INSERT INTO {} VALUES (1, '2024-03-01'), (2, '2024-03-02')",
        "ALTER TABLE {} SET PARTITIONED BY (day(d))",
        "INSERT INTO {} VALUES (3, '2024-03-01'), (4, '2024-03-01')",
        "DELETE FROM {} WHERE id = 1",
        "DELETE FROM {} WHERE id = 3",
    ]
    return Case("misplaced_deletes", steps, [2, 4], {"d = '2024-03-01'": [4], "d < '2024-04-01'": [2, 4]})


CASES = {
    "sound": Case(
        None,
        [
            "CREATE TABLE {} (id INT, ts TIMESTAMP, v VARCHAR) PARTITIONED BY (day(ts), bucket(4, v))",
            "INSERT INTO {} VALUES (1, '2024-01-01 12:00', 'é'), (2, '2024-01-01 13:00', 'é'), (3, NULL, NULL)",
            "INSERT INTO {} VALUES (4, '1950-06-01 12:00', 'a')",
            "DELETE FROM {} WHERE id = 1",
        ],
        [2, 3, 4],
        {"v = 'é'": [2], "ts = '1950-06-01T12:00:00'": [4]},
        misleads_pyiceberg=False,
    ),
    "deletes": deletes_after_a_new_spec(),
    "vectors": deletes_after_a_new_spec(V3),
    "text": Case(
        "wrong_bounds",
        ["CREATE TABLE {} AS SELECT 1 AS id, 'Universidad de Ávila' AS v"],
        [1],
        {"v = 'Universidad de Ávila'": [1], "v < 'A'": []},
    ),
    "nanoseconds": Case(
        "wrong_bounds",
        [
            f"CREATE TABLE {{}} (id INT, ts TIMESTAMP_NS) {V3}",
            "INSERT INTO {} VALUES (1, '2024-01-01'), (2, '2024-01-02')",
        ],
        [1, 2],
        {"ts = '2024-01-01T00:00:00'": [1]},
        misleads_pyiceberg=False,
        has_nanoseconds=True,
    ),
    "old_days": Case(
        "misplaced_rows",
        [
            f"CREATE TABLE {{}} (id INT, ts TIMESTAMP_NS) PARTITIONED BY (day(ts)) {V3}",
            "INSERT INTO {} VALUES (1, '1950-06-01 12:00'), (2, '1950-06-01 13:00'),"
            " (3, '1969-12-31 23:00'), (4, '2024-01-01')",
            "DELETE FROM {} WHERE id = 2",
        ],
        [1, 3, 4],
        {"ts = '1950-06-01T12:00:00'": [1], "ts < '1969-12-31T23:30:00'": [1, 3]},
        misleads_pyiceberg=False,
        has_nanoseconds=True,
    ),
    "uuids": Case(
        "misplaced_rows",
        [
            "CREATE TABLE {} (id INT, key UUID) PARTITIONED BY (bucket(16, key))",
            "INSERT INTO {} VALUES " + ", ".join(f"({id}, '{key}')" for id, key in enumerate(KEYS)),
            "DELETE FROM {} WHERE id = 0",
        ],
        list(range(1, 20)),
        {f"key = '{KEYS[id]}'": [id] for id in range(1, 5)},
    ),
    "booleans": Case(
        "wrong_summaries",
        ["CREATE TABLE {} (id INT, b BOOLEAN) PARTITIONED BY (b)", "INSERT INTO {} VALUES (1, true), (2, false)"],
        [1, 2],
        {"b = true": [1]},
    ),
    "totals": Case(
        "wrong_summaries",
        [
            f"CREATE TABLE {{}} (id INT) {V3}",
            "INSERT INTO {} VALUES (1), (2), (3)",
            "DELETE FROM {} WHERE id = 1",
            "DELETE FROM {} WHERE id = 2",
        ],
        [3],
        misleads_pyiceberg=False,
    ),
}


def record(work):
    """The catalog is left paused, so that a test can see the tables before their repair."""
    with stopping(Server(work)) as server:
        tenant = server.tenant(name="acme")
        tenant.owner.sql("CREATE SCHEMA s")
        for name, case in CASES.items():
            for statement in case.statements(f"s.{name}"):
                tenant.owner.sql(statement)
        ok(server.operator.request("PATCH", "/api/v1/settings", {"paused": True}))
    make_lasting(server)
    FOLDER.mkdir()
    with tarfile.open(FOLDER / "data.tar.xz", "w:xz") as archive:
        archive.add(server.data_dir, ".", filter=anonymous)
    secrets = {"admin": server.admin_secret, "acme.owner": tenant.owner.secret}
    keys = {"note": "Test secrets. They open nothing but this recording.", "secrets": secrets, "prefix": tenant.prefix}
    (FOLDER / "keys.json").write_text(json.dumps(keys, indent=1) + "\n")
    check_anonymous(FOLDER, work)


if __name__ == "__main__":
    description().patterns.clear()
    with tempfile.TemporaryDirectory() as folder:
        record(Path(folder))
