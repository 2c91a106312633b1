"""What a server's processes use, read from /proc."""

import os
from contextlib import suppress
from pathlib import Path


def family(process_id: int) -> list[int]:
    found = [process_id]
    for listing in Path(f"/proc/{process_id}/task").glob("*/children"):
        with suppress(FileNotFoundError, ProcessLookupError):
            for child in listing.read_text().split():
                found += family(int(child))
    return found


def cpu_seconds(process_ids: list[int]) -> float:
    """Of the processes and all below them, those that have ended included."""
    ticks = 0
    for each in (member for process_id in process_ids for member in family(process_id)):
        with suppress(FileNotFoundError, ProcessLookupError):
            ticks += sum(map(int, Path(f"/proc/{each}/stat").read_text().rpartition(")")[2].split()[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def resident_mib(process_id: int) -> float:
    return int(Path(f"/proc/{process_id}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 2**20
