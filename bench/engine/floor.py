"""DuckDB alone, in a process of its own, since the peer's is of another version.

Each line of input is a statement as JSON, and is answered by a line with the seconds that it took and its rows.
"""

import json
import sys
import time

import duckdb


def main() -> None:
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    connection.execute("SET parquet_metadata_cache = true; SET enable_progress_bar = false")
    for line in sys.stdin:
        text, started = json.loads(line), time.perf_counter()
        rows = connection.execute(text).fetchall()
        seconds = time.perf_counter() - started
        print(json.dumps([seconds, [list(map(str, row)) for row in rows]]), flush=True)


if __name__ == "__main__":
    main()
