"""Runs clang-tidy on the build's batches of sources, skipping those that passed before with the same inputs.

Usage: cached_tidy.py [--alone] BUILD_FOLDER CACHE_FOLDER [PATH_PREFIX...]
"""

import argparse
import functools
import hashlib
import itertools
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROJECT_INCLUDE = re.compile(r'^#include "([^"]+)"', re.MULTILINE)
# clang-tidy does not run without a check, and this one costs nothing.
COMPILE_ONLY = "--checks=-*,misc-unused-using-decls"


@dataclass(frozen=True)
class Batch:
    sources: tuple[Path, ...]
    flags: tuple[str, ...]
    options: tuple[str, ...] = ()  # of clang-tidy


def batch_of(entry: dict[str, str]) -> Batch:
    """From an entry of compile_commands.json."""
    file, flags = Path(entry["file"]), tuple(shlex.split(entry["command"].split(" -o ")[0]))
    if file.parent.name != "Unity":
        return Batch((file.resolve(),), flags)
    return Batch(tuple(source.resolve() for source in includes(file)), flags)


@functools.cache
def includes(path: Path) -> list[Path]:
    """The project's own headers that a file names. The others are fixed by the toolchain, which is in the command."""
    names = PROJECT_INCLUDE.findall(path.read_text())
    places = (base / name for name in names for base in (path.parent, ROOT, ROOT / "src", ROOT / "tests/unit"))
    return list(dict.fromkeys(filter(Path.is_file, places)))  # an absolute name is the same from every base


def fingerprint(batch: Batch) -> str:
    inputs, pending = {*batch.sources, ROOT / ".clang-tidy", Path(__file__).resolve()}, list(batch.sources)
    while pending:
        found = set(includes(pending.pop())) - inputs
        inputs |= found
        pending += found
    digest = hashlib.sha256(" ".join(batch.flags + batch.options).replace(str(ROOT), "").encode())
    for path in sorted(inputs):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def faults(batch: Batch) -> str:
    """The sources are joined into one file, since the analyzer and several checks pass over a file that is included."""
    texts = [source.read_text().splitlines() for source in batch.sources]
    places = [f"{path}:{n}" for path, lines in zip(batch.sources, texts, strict=True) for n in range(1, len(lines) + 1)]
    with tempfile.TemporaryDirectory() as folder:
        joined = Path(folder, "batch.cc")
        joined.write_text("".join(f"{line}\n" for line in itertools.chain(*texts)))
        entry = {"directory": folder, "file": str(joined), "arguments": [*batch.flags, str(joined)]}
        Path(folder, "compile_commands.json").write_text(json.dumps([entry]))
        command = [
            "clang-tidy",
            "--quiet",
            f"--config-file={ROOT}/.clang-tidy",
            *batch.options,
            "-p",
            folder,
            str(joined),
        ]
        run = subprocess.run(command, capture_output=True, text=True)
    if run.returncode == 0:
        return ""
    output = run.stdout or run.stderr or f"clang-tidy ended with {run.returncode} on {batch.sources[0]}"
    return re.sub(rf"{re.escape(str(joined))}:(\d+)", lambda found: places[int(found[1]) - 1], output)


def passes(cache: Path, batch: Batch) -> bool:
    marker = cache / fingerprint(batch)
    if marker.exists():
        return True
    if found := faults(batch):
        print(found, flush=True)
        return False
    marker.touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("--alone", action="store_true", help="only check that each source compiles by itself")
    parser.add_argument("build", type=Path)
    parser.add_argument("cache", type=Path)
    parser.add_argument("prefixes", nargs="*", default=["src", "engine", "tests"])
    given = parser.parse_args()
    given.cache.mkdir(parents=True, exist_ok=True)
    batches = [batch_of(entry) for entry in json.loads((given.build / "compile_commands.json").read_text())]
    if given.alone:
        batches = [Batch((source,), batch.flags, (COMPILE_ONLY,)) for batch in batches for source in batch.sources]
    prefixes = tuple(str(ROOT / prefix) for prefix in given.prefixes)
    batches = [batch for batch in batches if any(str(source).startswith(prefixes) for source in batch.sources)]
    known = {source for batch in batches for source in batch.sources}
    if missed := [source for prefix in prefixes for source in Path(prefix).rglob("*.cc") if source not in known]:
        print(f"clang-tidy: the build does not compile {missed[0]}")
        return 1
    batches.sort(key=lambda batch: -len(batch.sources))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(functools.partial(passes, given.cache), batches))
    print(f"clang-tidy: {sum(results)} of {len(results)} {'sources compile' if given.alone else 'batches are clean'}")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
