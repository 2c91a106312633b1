"""What a server's processes use, read from /proc."""

import os
import time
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


def live_cpu_seconds(process_ids: list[int]) -> float:
    """The same without those that have ended, but to the nanosecond. The clock's id is clock_getcpuclockid's."""
    return sum(time.clock_gettime(~each << 3 | 2) for process_id in process_ids for each in family(process_id))


def resident_mib(process_id: int) -> float:
    return int(Path(f"/proc/{process_id}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 2**20


def private_mib(process_id: int) -> float:
    """The same without the pages of files, such as the program's. Zero for a process that has ended."""
    with suppress(FileNotFoundError, ProcessLookupError):
        resident, of_files = map(int, Path(f"/proc/{process_id}/statm").read_text().split()[1:3])
        return (resident - of_files) * os.sysconf("SC_PAGESIZE") / 2**20
    return 0


def proportional_mib(process_id: int) -> float:
    """Resident, with each shared page divided among the processes that have it."""
    with suppress(FileNotFoundError, ProcessLookupError):
        return int(Path(f"/proc/{process_id}/smaps_rollup").read_text().partition("\nPss:")[2].split()[0]) / 1024
    return 0
