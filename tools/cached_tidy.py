"""Runs clang-tidy on every source, skipping those that passed before with the same inputs.

Usage: cached_tidy.py BUILD_FOLDER CACHE_FOLDER [PATH_PREFIX...]
"""

import functools
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROJECT_INCLUDE = re.compile(r'^#include "([^"]+)"', re.MULTILINE)


@functools.cache
def includes(path: Path) -> list[Path]:
    """The project's own headers that a file names. The others are fixed by the toolchain, which is in the command."""
    names = PROJECT_INCLUDE.findall(path.read_text())
    return [
        base / name
        for name in names
        for base in (path.parent, ROOT, ROOT / "src", ROOT / "tests/unit")
        if (base / name).is_file()
    ]


def fingerprint(source: Path, command: str) -> str:
    inputs = {source, *(folder / ".clang-tidy" for folder in source.parents if (folder / ".clang-tidy").is_file())}
    pending = [source]
    while pending:
        found = set(includes(pending.pop())) - inputs
        inputs |= found
        pending += found
    digest = hashlib.sha256(command.replace(str(ROOT), "").encode())
    for path in sorted(inputs):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def passes(build: Path, cache: Path, entry: dict[str, str]) -> bool:
    marker = cache / fingerprint(Path(entry["file"]), entry["command"])
    if marker.exists():
        return True
    run = subprocess.run(["clang-tidy", "--quiet", "-p", build, entry["file"]], capture_output=True, text=True)
    if run.returncode != 0:
        print(run.stdout or run.stderr, flush=True)
        return False
    marker.touch()
    return True


def main() -> int:
    build, cache = Path(sys.argv[1]), Path(sys.argv[2])
    prefixes = tuple(str(ROOT / prefix) for prefix in sys.argv[3:] or ["src", "engine", "tests"])
    cache.mkdir(parents=True, exist_ok=True)
    commands = json.loads((build / "compile_commands.json").read_text())
    entries = [entry for entry in commands if str(Path(entry["file"]).resolve()).startswith(prefixes)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(functools.partial(passes, build, cache), entries))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
