"""An OpenID Connect provider that signs whatever a test asks for."""

import json
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

import jwt
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from jwt.algorithms import ECAlgorithm, RSAAlgorithm

from harness.api import ok


def new_key(algorithm="RS256"):
    return ec.generate_private_key(ec.SECP256R1()) if algorithm == "ES256" else rsa.generate_private_key(65537, 2048)


class Provider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.name, self.url = f"i{uuid.uuid4().hex[:8]}", f"http://127.0.0.1:{self.server_port}/{uuid.uuid4().hex}"
        self.keys, self.fetches, self.down = {"first": new_key()}, 0, False
        self.before_keys = lambda: None
        self.endpoints = {"authorization_endpoint": self.url + "/auth", "token_endpoint": self.url + "/token"}
        self.codes, self.forms = {}, []
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()

    def issuer(self, **fields):
        claims = {"groups_claim": "groups", "service_claim": "client_id"}
        return {"name": self.name, "url": self.url, "audiences": ["carbon"], **claims, **fields}

    def add_to(self, server, **fields):
        ok(server.operator.request("POST", "/api/v1/issuers", self.issuer(**fields)))

    def token(self, sub="ada", kid="first", key=None, algorithm="RS256", **claims):
        claims = {"iss": self.url, "aud": "carbon", "sub": sub, "exp": int(time.time()) + 300, **claims}
        claims = {name: value for name, value in claims.items() if value is not None}
        return jwt.encode(claims, key or self.keys[kid], algorithm, {"kid": kid})

    def service_token(self, name, **claims):
        return self.token(name, client_id=name, **claims)


def public_jwk(kid, key):
    family = RSAAlgorithm if isinstance(key, rsa.RSAPrivateKey) else ECAlgorithm
    return {**family.to_jwk(key.public_key(), as_dict=True), "kid": kid, "use": "sig"}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        provider = self.server
        document = {"issuer": provider.url, "jwks_uri": provider.url + "/keys", **provider.endpoints}
        if self.path.endswith("/keys"):
            provider.fetches += 1
            provider.before_keys()
            document = {"keys": [{"kty": "OKP"}, *(public_jwk(*named) for named in provider.keys.items())]}
        self.send_response(500 if provider.down else 200)
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())

    def do_POST(self):
        """Redeems one of `codes`, once."""
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        self.server.forms.append(form)
        token = self.server.codes.pop(form["code"], None)
        self.send_response(200 if token else 400)
        self.end_headers()
        self.wfile.write(json.dumps({"access_token": token} if token else {"error": "invalid_grant"}).encode())
