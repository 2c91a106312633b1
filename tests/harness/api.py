"""A signed-in HTTP client. Every answer of Carbon's own API is held against its OpenAPI file."""

import os
import threading
import time

import requests

from harness import spec_check
from harness.openapi import description

TOKENS = "/api/iceberg/v1/oauth/tokens"
REVOKE = "/api/iceberg/v1/oauth/revoke"
VEND = {"X-Iceberg-Access-Delegation": "vended-credentials"}


def ok(response):
    """The body of an answer that must be a success."""
    assert response.status_code in (200, 204), f"{response.status_code}: {response.text}"
    return response.json() if response.content else None


def refusal(response):
    """The status and error type."""
    assert response.status_code >= 400, f"not refused: {response.status_code} {response.text[:300]}"
    error = response.json()["error"]
    assert error["code"] == response.status_code
    return response.status_code, error["type"]


def message(response):
    return response.json()["error"]["message"]


BAD_REQUEST = 400, "BadRequestException"
UNAUTHENTICATED = 401, "NotAuthorizedException"
FORBIDDEN = 403, "ForbiddenException"
NOT_FOUND = 404, "NotFoundException"
NO_TENANT = 404, "NoSuchWarehouseException"
NO_NAMESPACE = 404, "NoSuchNamespaceException"
NO_TABLE = 404, "NoSuchTableException"
NO_VIEW = 404, "NoSuchViewException"
EXISTS = 409, "AlreadyExistsException"
CONFLICT = 409, "CommitFailedException"
GONE = 410, "GoneException"
TOO_LARGE = 413, "RequestTooLargeException"
NOT_EMPTY = 409, "NamespaceNotEmptyException"
UNAVAILABLE = 503, "ServiceUnavailableException"
UNKNOWN_OUTCOME = 500, "CommitStateUnknownException"


def eventually(look, seconds=60, *, until=bool, equals=...):
    """Gives the first value of `look()` that `equals` the one given, or that `until` accepts: by default, a true one.

    A failure shows the last value, so let `look` give what it saw, and leave the comparison to `equals` or `until`.
    """
    __tracebackhide__ = True
    start = time.monotonic()
    while True:
        seen = look()
        if until(seen) if equals is ... else seen == equals:
            return seen
        waited = time.monotonic() - start
        if waited >= seconds:
            shown = f"{seen.status_code}: {seen.text}" if isinstance(seen, requests.Response) else repr(seen)
            raise AssertionError(f"After {seconds} s it was still {shown[-20_000:]}")
        time.sleep(min(max(waited / 4, 0.01), 0.5))


def at_least(least):
    return lambda number: number >= least


def containing(part):
    return lambda whole: part in whole


def succeeded(response):
    return response.ok


def token_request(url, client_id, secret):
    form = {"grant_type": "client_credentials", "client_id": client_id, "client_secret": secret}
    return requests.post(url + TOKENS, data=form)


def exchange(url, **form):
    return requests.post(url + TOKENS, data={"grant_type": "urn:ietf:params:oauth:grant-type:token-exchange", **form})


def revoke(url, token, **options):
    return requests.post(url + REVOKE, data={"token": token}, **options)


def oauth_refusal(response):
    return response.status_code, response.json()["error"]


class Caller:
    """Safe to share between threads."""

    def __init__(self, url, client_id, secret):
        self.url, self.client_id, self.secret = url, client_id, secret
        self.local = threading.local()
        self.sign_in()

    def sign_in(self):
        answer = ok(token_request(self.url, self.client_id, self.secret))
        self.token, self.renew_at = answer["access_token"], time.monotonic() + answer["expires_in"] / 2

    def request(self, method, path, body=None, headers=None, **options):
        if not hasattr(self.local, "session"):
            self.local.session = requests.Session()
            # Otherwise each request would search the environment for a proxy.
            self.local.session.trust_env, self.local.session.verify = False, os.environ.get("REQUESTS_CA_BUNDLE", True)
        if time.monotonic() > self.renew_at:
            self.sign_in()
        headers = {"Authorization": f"Bearer {self.token}", **(headers or {})}
        response = self.local.session.request(method, self.url + path, json=body, headers=headers, **options)
        spec_check.check(method, path, response.status_code, response.content)
        route = path.partition("?")[0]
        if description().operation(method, route) and response.headers.get("Content-Type", "json").endswith("json"):
            answer = response.json() if response.content else None
            assert description().faults(method, route, response.status_code, answer) == []
        return response
