"""Ports that nothing else takes while a server starts or restarts.

They lie below those that Linux hands out by itself, and each process of the tests has a block of its own.
"""

import itertools
import socket
from contextlib import suppress
from functools import cache

BLOCKS = [range(first, first + 400) for first in range(20_000, 32_400, 400)]


@cache
def own_block():
    """The claim is a socket's name, which is free again when this process ends."""
    claim = socket.socket(socket.AF_UNIX)
    for block in BLOCKS:
        with suppress(OSError):
            claim.bind(f"\0carbon-test-ports-{block.start}")
            return claim, itertools.cycle(block)
    raise AssertionError("too many runs of the tests at once")


def free_port():
    for port in itertools.islice(own_block()[1], len(BLOCKS[0])):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise AssertionError("every port of this process is in use")
