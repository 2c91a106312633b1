"""In a network namespace of its own: gives loopback a second address, and connects from that with TLS and without."""

import fcntl
import socket
import struct
import sys
from pathlib import Path

import psycopg
from harness.server import Server

ADDRESS = "192.0.2.1"
SET_FLAGS, SET_ADDRESS, UP = 0x8914, 0x8916, 1

home, plaintext = Path(sys.argv[1]), sys.argv[2]
with socket.socket() as control:
    fcntl.ioctl(control, SET_FLAGS, struct.pack("16sH22x", b"lo", UP))
    fcntl.ioctl(control, SET_ADDRESS, struct.pack("16sH2x4s16x", b"lo:1", socket.AF_INET, socket.inet_aton(ADDRESS)))
tls = ["--tls-certificate", home / "certificate.pem", "--tls-key", home / "key.pem"]
server = Server(home, *tls, "--pg-listen", f"{ADDRESS}:5433", "--pg-plaintext", plaintext, port=0)
try:
    for mode in "require", "disable":
        try:
            url = f"postgresql://admin:{server.admin_secret}@{ADDRESS}:5433/default?sslmode={mode}"
            print(psycopg.connect(url).execute("SELECT 1").fetchone()[0])
        except psycopg.OperationalError as error:
            print(str(error).replace("\n", " "))
finally:
    server.stop()
