"""Prints the packages that some libraries of a conda environment come from, with their licences.

Usage: notices.py ENVIRONMENT LIBRARY...
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

# Compiled into the program, so no library shows them.
HEADER_ONLY = {"cli11", "jwt-cpp", "libboost-headers", "tomlplusplus"}


def notices(environment: Path, libraries: list[Path]) -> Iterator[str]:
    wanted = {str(library.resolve().relative_to(environment.resolve())) for library in libraries}
    for record in sorted((environment / "conda-meta").glob("*.json")):
        package = json.loads(record.read_text())
        if package["name"] not in HEADER_ONLY and wanted.isdisjoint(package["files"]):
            continue
        yield f"==== {package['name']} {package['version']}: {package.get('license', 'see conda-forge')}"
        # The texts are in conda's package cache, for as long as that is kept.
        source = package.get("extracted_package_dir") or package.get("link", {}).get("source")
        for text in sorted(Path(source, "info/licenses").rglob("*")) if source else []:
            if text.is_file():
                yield text.read_text(errors="replace")


if __name__ == "__main__":
    print("Carbon includes these packages, as conda-forge builds them.\n")
    print("\n\n".join(notices(Path(sys.argv[1]), [Path(name) for name in sys.argv[2:]])))
