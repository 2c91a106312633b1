"""The servers that this user runs on this machine."""

import os
import struct
import sys
from pathlib import Path
from typing import NamedTuple


class LocalServer(NamedTuple):
    url: str
    data_dir: Path


def user_folder(variable: str, below_home: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / below_home) / "carbon"


def local_servers(data_dir: str | None) -> list[LocalServer]:
    folders = [Path(data_dir)] if data_dir else user_folder("XDG_STATE_HOME", ".local/state").glob("servers/*")
    return [LocalServer(url, folder.resolve()) for folder in folders if (url := _url_if_alive(folder))]


def _url_if_alive(folder: Path) -> str:
    """A server locks the file for its whole life. Afterwards anyone could have its port, and get the secret."""
    if sys.platform != "linux":
        return ""
    import fcntl

    flock = struct.Struct("hhqqi4x")
    try:
        with (folder / "lock").open() as file:
            holder = fcntl.fcntl(file, fcntl.F_GETLK, flock.pack(fcntl.F_WRLCK, os.SEEK_SET, 0, 0, 0))
            return "" if flock.unpack(holder)[0] == fcntl.F_UNLCK else file.read()
    except OSError:
        return ""
