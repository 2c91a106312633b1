"""The plain model: what a table should hold."""

import copy
import itertools
from collections import defaultdict
from typing import NamedTuple

from engines.model.schema import Field, FieldMaker
from engines.model.values import random_value, shown


class Snapshot(NamedTuple):
    schema: Field
    rows: dict
    lineage: dict


class Table:
    def __init__(self, rng, version, for_sql):
        self.rng, self.version, self.fields = rng, version, FieldMaker(rng)
        self.schema = self.fields.schema(version, for_sql)
        self.ids = itertools.count()
        self.rows = {}  # by id; a row is replaced, and never changed
        self.lineage = {}  # by id: the _row_id and _last_updated_sequence_number that a row was last seen with
        self.written = set()  # the ids that this step has added or updated
        self.snapshots = {}  # by the table's snapshot id, oldest first
        self.spec, self.order = [], []
        self.transforms = defaultdict(set)  # by a field's key: all that it was ever partitioned by
        self.void = set()  # the keys that format 1 keeps in every later spec
        self.nested_delete_keys = set()  # the keys of fields in structs that an equality delete has used
        self.widened = set()  # keys
        self.free_names = []

    @property
    def columns(self):
        return self.schema.fields

    def id_of(self, row):
        return row[self.columns[0].key]

    def random_rows(self, ids=None):
        """New ones, unless given ids. One column may have a single value, so that a file's bounds meet."""
        rng = self.rng
        ids = list(itertools.islice(self.ids, rng.randint(1, 6))) if ids is None else ids
        same = {column.key: random_value(rng, column) for column in self.columns if rng.random() < 0.25}
        return [random_value(rng, self.schema) | same | {self.columns[0].key: each} for each in ids]

    def some_ids(self, most):
        return self.rng.sample(sorted(self.rows), min(self.rng.randint(1, most), len(self.rows)))

    def where(self, condition):
        return [row for row in self.rows.values() if condition.matches(row)]

    def shown(self, rows):
        return [shown(self.schema, row) for row in rows]

    def put(self, rows):
        self.rows |= {self.id_of(row): row for row in rows}
        self.written.update(map(self.id_of, rows))

    def remove(self, rows):
        for row in rows:
            del self.rows[self.id_of(row)]

    def partition_by(self, spec):
        self.spec = spec
        for term in spec:
            self.transforms[term.path[-1].key].add(term.transform)
            if self.version == 1:
                self.void.add(term.path[-1].key)

    def remember(self, snapshot_id):
        self.snapshots[snapshot_id] = Snapshot(copy.deepcopy(self.schema), dict(self.rows), dict(self.lineage))

    def restore(self, snapshot_id):
        """The schema stays."""
        _, rows, lineage = self.snapshots[snapshot_id]
        self.rows, self.lineage = dict(rows), dict(lineage)
