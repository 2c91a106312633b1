"""Random partition specs, sort orders and table properties."""

from typing import NamedTuple

from engines.model import sql
from engines.model.schema import FLOATS, TIMESTAMPS
from engines.model.values import integer_range

MODES = ["merge-on-read", "copy-on-write"]
PROPERTIES = {
    "write.delete.mode": MODES,
    "write.update.mode": MODES,
    "write.merge.mode": MODES,
    "write.metadata.metrics.default": ["none", "counts", "truncate(2)", "full"],
    "write.parquet.compression-codec": ["snappy", "gzip", "zstd", "uncompressed"],
    "commit.manifest.min-count-to-merge": [2, 3],
    "history.expire.min-snapshots-to-keep": [2, 4],
}


class Term(NamedTuple):
    transform: str
    width: int
    path: tuple

    def sql(self):
        column = sql.quoted(*self.path)
        if self.transform == "identity":
            return column
        return f"{self.transform}({self.width}, {column})" if self.width else f"{self.transform}({column})"


def random_term(rng, path):
    kind = path[-1].kind
    # In manifests Java puts a length before a fixed, and so neither reads the others' nor is read by them.
    transforms = ["identity"] * (kind != "fixed") + ["bucket"] * (kind not in ("boolean", *FLOATS))
    transforms += ["truncate"] * 2 * (kind in ("int", "long", "decimal", "string", "binary"))
    transforms += ["year", "month", "day"] * (kind in ("date", *TIMESTAMPS)) + ["hour"] * (kind in TIMESTAMPS)
    transform = rng.choice(transforms)
    widths = [1, 2, 3, 10, 16]
    if transform == "truncate" and kind in ("int", "long", "decimal") and not path[-1].tame:
        # The door refuses a row whose truncated value falls out of its type.
        widths = [width for width in widths if integer_range(path[-1])[0] % width == 0]
    return Term(transform, rng.choice(widths) if transform in ("bucket", "truncate") else 0, path)


def random_terms(rng, schema):
    paths = schema.primitives()
    return [random_term(rng, path) for path in rng.sample(paths, min(rng.choice([0, 1, 1, 1, 2, 3]), len(paths)))]


def random_properties(rng):
    return {key: rng.choice(values) for key, values in PROPERTIES.items() if rng.random() < 0.4}
