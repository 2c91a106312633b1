"""Clients of PostgreSQL's protocol: psycopg, psql, and one that sends single messages."""

import socket
import struct
import subprocess
from contextlib import contextmanager

import psycopg
import pytest

from harness.services import program

LISTEN = {"CARBON_PG_LISTEN": "127.0.0.1:0"}


def settings_of(principal, **more):
    tenant = principal.tenant
    own = {"host": "127.0.0.1", "port": tenant.server.pg_port, "dbname": tenant.name, "user": principal.client_id}
    return {**own, "password": getattr(principal, "secret", None), "gssencmode": "disable", **more}


def connect(principal, autocommit=True, **more):
    return psycopg.connect(**settings_of(principal, **more), autocommit=autocommit)


def url_of(settings, scheme="postgresql"):
    return "{}://{user}:{password}@{host}:{port}/{dbname}".format(scheme, **settings)


def rows(connection, statement, *parameters):
    return connection.execute(statement, parameters or None).fetchall()


@contextmanager
def refused(sqlstate, words=""):
    with pytest.raises(psycopg.Error) as caught:
        yield caught
    assert (caught.value.sqlstate, words in str(caught.value)) == (sqlstate, True), caught.value


def psql(settings, *arguments):
    command = [program("psql"), "--no-psqlrc", "--no-align", "--dbname", url_of(settings), *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, env={"LANG": "C.UTF-8"})


def text(*parts):
    return b"".join(part.encode() + b"\0" for part in parts)


def parse(statement, name="", types=()):
    return b"P", text(name, statement) + struct.pack(f">h{len(types)}i", len(types), *types)


def bind(*values, statement="", portal="", formats=(), results=()):
    sent = b"".join(struct.pack(">i", len(value)) + value for value in values)
    codes, wanted = (struct.pack(f">h{len(each)}h", len(each), *each) for each in (formats, results))
    return b"B", text(portal, statement) + codes + struct.pack(">h", len(values)) + sent + wanted


def execute(portal="", most=0):
    return b"E", text(portal) + struct.pack(">i", most)


def query(statement):
    return b"Q", text(statement)


SYNC, FLUSH = (b"S", b""), (b"H", b"")


class Raw:
    """Signs in, unless `principal` is only a port."""

    def __init__(self, principal, version=0x30000, **parameters):
        settings = settings_of(principal) if not isinstance(principal, int) else {"port": principal}
        self.socket = socket.create_connection(("127.0.0.1", settings["port"]), timeout=60)
        self.reader = self.socket.makefile("rb")
        if "user" in settings:
            pairs = {"user": settings["user"], "database": settings["dbname"], **parameters}
            self.send((b"", struct.pack(">i", version) + text(*(each for pair in pairs.items() for each in pair), "")))
            self.greeting = self.until(b"R") + self.ask((b"p", text(settings["password"])))

    def send(self, *messages):
        self.socket.sendall(b"".join(kind + struct.pack(">i", len(body) + 4) + body for kind, body in messages))

    def until(self, last=b"Z"):
        """Or until the connection ends."""
        found = []
        while (not found or found[-1][0] != last) and (head := self.reader.read(5)):
            found.append((head[:1], self.reader.read(struct.unpack(">i", head[1:])[0] - 4)))
        return found

    def ask(self, *messages):
        self.send(*messages)
        return self.until()

    def close(self):
        self.reader.close()
        self.socket.close()


def kinds(messages):
    return b"".join(kind for kind, _ in messages).decode()


def error_in(messages):
    (body,) = (body for kind, body in messages if kind == b"E")
    return {field[:1].decode(): field[1:].decode() for field in body.split(b"\0") if field}
