"""Signed-in requests to one tenant."""

import math
import os
import threading
import time
from typing import Any
from urllib.parse import quote

import requests
from requests.adapters import HTTPAdapter

from carbon import errors
from carbon.login import Login, variable

# To connect, and between two pieces of an answer.
TIMEOUT_SECONDS = 30, 600
# For how long a GET is tried again, so that a restart or the loss of a replica does not end the wait for a statement.
PATIENCE_SECONDS = 30


class Session:
    """Safe to share between threads, and to use after a fork."""

    def __init__(self, login: Login, tenant: str | None) -> None:
        self.url, self.closed = login.url, False
        self.verify: str | bool = variable("SSL_CERT_FILE") or True
        self._login, self._token = login, login.token
        self._renew_at = math.inf if login.token else 0.0
        self._open()
        me = self._send("GET", "/api/v1/me").json()
        self.principal: str = me["client_id"]
        own, dot, _ = login.client_id.partition(".")
        own = (me["tenant"] if login.token else dot and own) or "default"
        self.tenant: str = tenant or variable("CARBON_TENANT") or own

    def call(self, method: str, path: str, **options: Any) -> Any:
        """The JSON that a route below the tenant answers. The options are those of `requests`."""
        response = self.request(method, path, **options)
        return response.json() if response.content else None

    def request(self, method: str, path: str, **options: Any) -> requests.Response:
        give_up_at = time.monotonic() + (PATIENCE_SECONDS if method == "GET" else 0)
        while True:
            try:
                return self._send(method, f"/api/v1/tenants/{quote(self.tenant, safe='')}{path}", **options)
            except errors.OperationalError as error:
                if error.code not in ("UNREACHABLE", "TEMPORARILY_UNAVAILABLE") or time.monotonic() >= give_up_at:
                    raise
            time.sleep(0.5)

    def token(self, refused: str | None = None) -> str:
        """One that is good for a while yet, and if possible another than the one that was refused."""
        self.require_open()
        if self._process != os.getpid():
            self._open()
        with self._renewing:
            if time.time() >= self._renew_at or (refused == self._token and not self._login.token):
                self._sign_in()
            return self._token

    def require_open(self) -> None:
        if self.closed:
            raise errors.InterfaceError("The connection is closed")

    def close(self) -> None:
        self.closed = True
        self._http.close()

    def _open(self) -> None:
        """Again after a fork, since two processes on one socket would read each other's answers."""
        self._process, self._renewing, self._http = os.getpid(), threading.Lock(), requests.Session()
        self._http.mount(self.url, HTTPAdapter(pool_maxsize=64))

    def _sign_in(self) -> None:
        login = self._login
        form = {"grant_type": "client_credentials", "client_id": login.client_id, "client_secret": login.client_secret}
        if login.refresh_token:
            form = {"grant_type": "refresh_token", "refresh_token": login.refresh_token}
        response = self._exchange("POST", "/api/iceberg/v1/oauth/tokens", None, data=form)
        if response.status_code in (400, 401):
            advice = "; run `carbon login`" if login.refresh_token else ""
            message = f"Cannot sign in to {self.url} as {login.client_id}. {self._message(response)}{advice}"
            raise errors.OperationalError(message, "UNAUTHENTICATED")
        answer = self._checked(response).json()
        # By the wall clock, which goes on while a laptop sleeps.
        self._token, self._renew_at = answer["access_token"], time.time() + answer["expires_in"] / 2

    def _send(self, method: str, path: str, **options: Any) -> requests.Response:
        token = self.token()
        response = self._exchange(method, path, token, **options)
        is_repeatable = "data" not in options
        if response.status_code == 401 and is_repeatable and (renewed := self.token(refused=token)) != token:
            response = self._exchange(method, path, renewed, **options)
        return self._checked(response)

    def _exchange(self, method: str, path: str, token: str | None, **options: Any) -> requests.Response:
        def authorize(request: requests.PreparedRequest) -> requests.PreparedRequest:
            """Unlike a header, this is not overridden by ~/.netrc."""
            if token:
                request.headers["Authorization"] = f"Bearer {token}"
            return request

        options = {"timeout": TIMEOUT_SECONDS, "verify": self.verify, "allow_redirects": False, **options}
        try:
            return self._http.request(method, self.url + path, auth=authorize, **options)
        except OSError as error:
            # Only its words are kept, since it holds the request with its secrets.
            why = str(_first_cause(error))
        advice = "; to trust one, name its file in SSL_CERT_FILE" if "certificate" in why else ""
        raise errors.OperationalError(f"Cannot reach Carbon at {self.url}: {why}{advice}", "UNREACHABLE")

    def _checked(self, response: requests.Response) -> requests.Response:
        if response.status_code not in (200, 204):
            raise errors.of_status(response.status_code, self._message(response))
        if "html" in response.headers.get("Content-Type", ""):
            raise errors.OperationalError(self._message(response))
        return response

    def _message(self, response: requests.Response) -> str:
        try:
            body = response.json()
            return str(body.get("error_description") or body["error"]["message"])
        except (ValueError, LookupError, TypeError, AttributeError):
            return f"{self.url} answered {response.status_code}, and not as Carbon does"


def _first_cause(error: BaseException) -> BaseException:
    return _first_cause(cause) if (cause := error.__cause__ or error.__context__) else error
