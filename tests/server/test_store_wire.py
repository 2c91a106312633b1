"""Requests to the built-in store that an SDK does not make by itself: unsigned, altered, cut short or reframed."""

import base64
import hashlib
import http.client
import re
import socket
import zlib
from contextlib import closing
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from harness.api import eventually
from harness.storage import Key

UNSIGNED = "UNSIGNED-PAYLOAD"


class PathAsSent(SigV4Auth):
    def _normalize_url_path(self, path):
        return path


class Wire:
    """Requests on paths below the table's `data/`."""

    def __init__(self, store):
        self.store, self.host = store, urlsplit(store.endpoint).netloc

    def path(self, name):
        return f"/lakehouse/{self.store.prefix}/data/{name}"

    def sign(self, method, name, headers=None, **credentials):
        key = self.store.write_key
        vended = {"access_key": key.access_key_id, "secret_key": key.secret_access_key, "token": key.session_token}
        headers = {"X-Amz-Content-SHA256": UNSIGNED} | (headers or {})
        request = AWSRequest(method, self.store.endpoint + self.path(name), headers)
        PathAsSent(Credentials(**vended | credentials), "s3", "us-east-1").add_auth(request)
        return dict(request.headers)

    def send(self, method, name, headers, body=None):
        """Gives the status, and the error's code or else the body."""
        with closing(http.client.HTTPConnection(self.host, timeout=60)) as connection:
            connection.request(method, self.path(name), body, headers)
            response = connection.getresponse()
            text = response.read()
        code = re.search(rb"<Code>(\w+)</Code>", text)
        return response.status, code[1].decode() if code else text

    def call(self, method, name, body=None, headers=None, **credentials):
        return self.send(method, name, self.sign(method, name, headers, **credentials), body)

    def begin_put(self, name, headers):
        """Sends only the headers, and gives the socket."""
        address = urlsplit(self.store.endpoint)
        connection = socket.create_connection((address.hostname, address.port), timeout=60)
        lines = [f"PUT {self.path(name)} HTTP/1.1", f"Host: {self.host}", *(f"{k}: {v}" for k, v in headers.items())]
        connection.sendall("\r\n".join([*lines, "", ""]).encode())
        return connection


@pytest.fixture
def wire(store):
    wire = Wire(store)
    assert wire.call("PUT", "f", b"kept") == (200, b"")
    return wire


def test_only_a_whole_vended_key_is_accepted(store, wire):
    token = base64.b64decode(store.write_key.session_token)
    header, _, signature = token.split(b".")
    other_claims = base64.b64decode(store.read_key.session_token).split(b".")[1]
    altered = base64.b64encode(b".".join([header, other_claims, signature])).decode()
    assert wire.call("GET", "f") == (200, b"kept")
    assert wire.send("GET", "f", {}) == (403, "AccessDenied")
    assert wire.call("GET", "f", token=None) == (403, "AccessDenied")
    assert wire.call("GET", "f", token="nonsense") == (400, "InvalidArgument")
    assert wire.call("GET", "f", token=altered) == (400, "InvalidArgument")
    assert wire.call("GET", "f", secret_key=store.read_key.secret_access_key) == (403, "SignatureDoesNotMatch")
    assert wire.call("GET", "f", access_key="other") == (403, "InvalidAccessKeyId")


def test_a_signature_is_good_for_its_own_request_only(wire):
    headers = wire.sign("GET", "f")
    assert wire.send("DELETE", "f", headers) == (403, "SignatureDoesNotMatch")
    assert wire.send("GET", "g", headers) == (403, "SignatureDoesNotMatch")
    assert wire.send("GET", "f?x-id=GetObject", headers) == (403, "SignatureDoesNotMatch")
    assert wire.send("GET", "f", headers | {"Host": "other.invalid"}) == (403, "SignatureDoesNotMatch")
    assert wire.send("GET", "f", headers | {"x-amz-meta-added": "1"}) == (403, "AccessDenied")
    assert wire.send("GET", "f", headers) == (200, b"kept")


@pytest.mark.parametrize("name", ["%2e%2e/f", "%2E/f", "a%2Fb", "..%2ff", "a%00", "a%", "%ff"])
def test_an_escape_does_not_make_a_bad_key_good(wire, name):
    assert wire.call("PUT", name, b"x") == wire.call("GET", name) == (400, "InvalidArgument")
    assert wire.call("GET", "%66") == (200, b"kept")


def test_a_body_must_match_its_signed_hash(wire):
    headers = {"X-Amz-Content-SHA256": hashlib.sha256(b"signed").hexdigest()}
    assert wire.call("PUT", "f", b"swapped", headers) == (400, "XAmzContentSHA256Mismatch")
    assert wire.call("GET", "f") == (200, b"kept")
    assert wire.call("PUT", "f", b"signed", headers) == (200, b"")
    assert wire.call("GET", "f") == (200, b"signed")


def test_an_aws_chunked_body_is_stored_only_whole_and_without_its_framing(wire):
    data = b"0123456789" * 100_000
    headers = {
        "X-Amz-Content-SHA256": "STREAMING-UNSIGNED-PAYLOAD-TRAILER",
        "Content-Encoding": "aws-chunked",
        "X-Amz-Trailer": "x-amz-checksum-crc32",
        "X-Amz-Decoded-Content-Length": str(len(data)),
    }
    chunk = b"%x\r\n%s\r\n" % (len(data), data)
    end = b"0\r\nx-amz-checksum-crc32:%s\r\n\r\n" % base64.b64encode(zlib.crc32(data).to_bytes(4))
    assert wire.call("PUT", "f", chunk, headers) == (400, "IncompleteBody")
    assert wire.call("PUT", "f", chunk.replace(b"9", b"8") + end, headers) == (400, "BadDigest")
    assert wire.call("GET", "f") == (200, b"kept")
    # An iterator is sent with HTTP's own chunks around those of S3, as SDKs do over TLS.
    assert wire.call("PUT", "f", iter([chunk, end]), headers) == (200, b"")
    assert wire.call("GET", "f") == (200, data)


def test_a_body_is_invited_only_after_the_key_is_checked(store, wire):
    asking = {"Expect": "100-continue", "Content-Length": "3"}
    reader = {"secret_key": store.read_key.secret_access_key, "token": store.read_key.session_token}
    with wire.begin_put("f", wire.sign("PUT", "f", **reader) | asking) as refused, refused.makefile("rb") as answer:
        assert answer.readline() == b"HTTP/1.1 403 Forbidden\r\n"
    with wire.begin_put("f", wire.sign("PUT", "f") | asking) as allowed, allowed.makefile("rb") as answer:
        assert answer.readline() + answer.readline() == b"HTTP/1.1 100 Continue\r\n\r\n"
        allowed.sendall(b"new")
        assert answer.readline() == b"HTTP/1.1 200 OK\r\n"
    assert wire.call("GET", "f") == (200, b"new")


def test_an_upload_that_is_cut_stores_nothing(server, wire):
    drafts = server.data_dir / "store" / "drafts"
    before = set(drafts.iterdir())
    with wire.begin_put("f", wire.sign("PUT", "f") | {"Content-Length": "2000000"}) as cut:
        cut.sendall(b"x" * 1_000_000)
        cut.shutdown(socket.SHUT_WR)
        with cut.makefile("rb") as answer:
            assert answer.readline() == b"HTTP/1.1 400 Bad Request\r\n"
    assert wire.call("GET", "f") == (200, b"kept")
    assert set(drafts.iterdir()) <= before


def test_an_xml_body_is_bounded(wire):
    assert wire.call("POST", "f?uploadId=1", b"<" * 1000) == (400, "MalformedXML")
    assert wire.call("POST", "f?uploadId=1", iter([b"<" * 1024 * 1024] * 5)) == (400, "MaxMessageLengthExceeded")


def test_an_upload_that_is_held_back_until_its_key_has_expired_stores_nothing(own_server):
    tenant = own_server("--key-seconds", "3").tenant()
    table = tenant.table()
    key, location = Key.of(table["config"]), table["metadata"]["location"]
    wire = Wire(SimpleNamespace(endpoint=key.endpoint, prefix=location.removeprefix("s3://lakehouse/"), write_key=key))
    with wire.begin_put("late", wire.sign("PUT", "late") | {"Content-Length": 2}) as connection:
        connection.sendall(b"a")
        assert wire.call("PUT", "timely", b"ab")[0] == 200
        eventually(lambda: wire.call("GET", "timely")[0], equals=403)
        connection.sendall(b"b")
        assert connection.recv(4096).startswith(b"HTTP/1.1 403 ")
    assert tenant.server.files(location + "/data") == {"timely": b"ab"}
