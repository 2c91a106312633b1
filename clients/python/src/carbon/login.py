"""Finds a server and a login in the order of the command line's `find_credentials`. Arguments come before all else."""

import json
import os
from dataclasses import dataclass, field

from carbon.errors import InterfaceError, OperationalError
from carbon.local_servers import local_servers, user_folder

DEFAULT_URL = "http://127.0.0.1:8181"


@dataclass(frozen=True)
class Login:
    """Has one of the three secrets."""

    url: str
    client_id: str = ""
    client_secret: str = field(default="", repr=False)
    refresh_token: str = field(default="", repr=False)
    token: str = field(default="", repr=False)


def variable(name: str) -> str | None:
    return os.environ.get(name) or None


def find_login(
    url: str | None, data_dir: str | None, client_id: str | None, client_secret: str | None, token: str | None
) -> Login:
    data_dir = data_dir or variable("CARBON_DATA_DIR")
    url = _find_url(url, data_dir)
    if token and (client_id or client_secret):
        raise InterfaceError("Give a token, or a client_id and a client_secret, but not both")
    if not (client_id or client_secret) and (token := token or variable("CARBON_TOKEN")):
        if not (token.strip().isascii() and token.strip().isprintable() and token.strip()):
            raise InterfaceError("The token is blank, or holds a character that no token has")
        return Login(url, token=token.strip())

    # With half a login, going on would act as somebody else, perhaps the admin.
    if client_id := client_id or variable("CARBON_CLIENT_ID"):
        if client_secret := client_secret or variable("CARBON_CLIENT_SECRET"):
            return Login(url, client_id, client_secret)
        raise InterfaceError("There is a client_id, but neither client_secret nor CARBON_CLIENT_SECRET is set")
    if client_secret:
        raise InterfaceError("There is a client_secret, but neither client_id nor CARBON_CLIENT_ID is set")

    if (saved := _saved_login()) and (_same_server(url, saved.url) or _same_server(saved.url, url)):
        return saved
    if admin_secret := variable("CARBON_ADMIN_SECRET"):
        return Login(url, "admin", admin_secret)
    return _local_admin(url, data_dir)


def _find_url(url: str | None, data_dir: str | None) -> str:
    if typed := url or variable("CARBON_URL"):
        if "@" in typed:
            raise InterfaceError("The URL cannot hold a user or a password; give client_id and client_secret")
        plain = typed.strip().rstrip("/").removesuffix("/api/iceberg")
        return plain if "://" in plain else f"http://{plain}"
    if (saved := _saved_login()) and not data_dir:
        return saved.url
    urls = [server.url for server in local_servers(data_dir)]
    if len(urls) == 1:
        return urls[0]
    if data_dir:
        raise OperationalError(f"No server is running on the data folder {data_dir}")
    if not urls or DEFAULT_URL in urls:
        return DEFAULT_URL
    raise InterfaceError(f"Several servers run here; choose one with url or CARBON_URL: {', '.join(urls)}")


def _same_server(typed: str, known: str) -> bool:
    return known in (typed, typed.replace("http://localhost:", "http://127.0.0.1:", 1))


def _saved_login() -> Login | None:
    file = user_folder("XDG_CONFIG_HOME", ".config") / "login.json"
    try:
        saved = json.loads(file.read_bytes())
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InterfaceError(f"Cannot read {file}: {error.strerror}") from None
    except ValueError:
        saved = None
    match saved:
        case {"url": str(url), "client_id": str(client_id), "client_secret": str(secret)}:
            return Login(url, client_id, client_secret=secret)
        case {"url": str(url), "client_id": str(client_id), "refresh_token": str(token)}:
            return Login(url, client_id, refresh_token=token)
    raise InterfaceError(f"{file} is not a login; run `carbon logout`")


def _local_admin(url: str, data_dir: str | None) -> Login:
    elsewhere = ""
    for server in local_servers(data_dir):
        elsewhere = f" (one is at {server.url})"
        if _same_server(url, server.url):
            try:
                return Login(server.url, "admin", (server.data_dir / "admin-secret").read_text().strip())
            except OSError:
                advice = "set CARBON_ADMIN_SECRET, or run `carbon login`"
                raise OperationalError(f"The server at {url} has no secret file to read: {advice}") from None
    advice = "give client_id and client_secret, run `carbon login`, or start one with `carbon serve`"
    raise OperationalError(f"No server of yours is running at {url}{elsewhere}: {advice}")
