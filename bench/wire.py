"""A lean HTTP client for exact sequences of requests. Each script has a connection, and sends one request at a time."""

import json
import selectors
import socket
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from httptools import HttpResponseParser

type Address = tuple[str, int]
type Json = Any


class WrongAnswerError(Exception):
    pass


@dataclass
class Answer:
    status: int
    seconds: float
    body: bytes

    def json(self) -> Json:
        return json.loads(self.body) if self.body else None


def request(method: str, path: str, headers: Mapping[str, str], body: Json = None) -> bytes:
    content = b"" if body is None else json.dumps(body).encode()
    about = {} if body is None else {"Content-Type": "application/json", "Content-Length": str(len(content))}
    lines = "".join(f"{name}: {value}\r\n" for name, value in {"Host": "127.0.0.1", **headers, **about}.items())
    return f"{method} {path} HTTP/1.1\r\n{lines}\r\n".encode() + content


class Connection:
    def __init__(self, address: Address, script: Iterable[bytes], keep_bodies: bool) -> None:
        self.socket = socket.create_connection(address, timeout=120)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.script: Iterator[bytes] = iter(script)
        self.parser = HttpResponseParser(self)
        self.keep_bodies = keep_bodies
        self.answers: list[Answer] = []
        self.pieces: list[bytes] = []
        self.sent_at: float | None = None

    def send_next(self) -> bool:
        if (message := next(self.script, None)) is None:
            return False
        self.sent_at = time.perf_counter()
        self.socket.sendall(message)
        return True

    def receive(self) -> None:
        if not (data := self.socket.recv(1 << 20)):
            raise WrongAnswerError("the server closed the connection")
        self.parser.feed_data(data)

    def on_body(self, piece: bytes) -> None:
        if self.keep_bodies or self.parser.get_status_code() >= 400:
            self.pieces.append(piece)

    def on_message_complete(self) -> None:
        seconds = time.perf_counter() - (self.sent_at or 0)
        self.answers.append(Answer(self.parser.get_status_code(), seconds, b"".join(self.pieces)))
        self.pieces, self.sent_at = [], None


def attempt(addresses: list[Address], scripts: Iterable[Iterable[bytes]], keep_bodies: bool = True) -> list[Answer]:
    """The answers, script by script. The scripts take turns at the addresses."""
    connections = [Connection(addresses[n % len(addresses)], each, keep_bodies) for n, each in enumerate(scripts)]
    try:
        with selectors.DefaultSelector() as selector:
            for connection in filter(Connection.send_next, connections):
                selector.register(connection.socket, selectors.EVENT_READ, connection)
            while selector.get_map():
                if not (ready := selector.select(120)):
                    raise WrongAnswerError("no answer within two minutes")
                for key, _ in ready:
                    key.data.receive()
                    if key.data.sent_at is None and not key.data.send_next():
                        selector.unregister(key.fileobj)
    finally:
        for connection in connections:
            connection.socket.close()
    return [answer for connection in connections for answer in connection.answers]


def run(addresses: list[Address], scripts: Iterable[Iterable[bytes]], keep_bodies: bool = True) -> list[Answer]:
    """The same, where anything but success is an error."""
    answers = attempt(addresses, scripts, keep_bodies)
    for answer in answers:
        if answer.status >= 300:
            raise WrongAnswerError(f"{answer.status}: {answer.body[:300]!r}")
    return answers


def spread(addresses: list[Address], requests: list[bytes], width: int = 16, keep_bodies: bool = True) -> list[Answer]:
    """Independent requests, over several connections. The answers are in their order."""
    size = -(-len(requests) // width)
    return run(addresses, (requests[at : at + size] for at in range(0, len(requests), size)), keep_bodies)
