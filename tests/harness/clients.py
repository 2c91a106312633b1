"""The packages of clients/, as a principal uses them."""

import os
from pathlib import Path

QUIET = {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false", "MARIMO_SKIP_UPDATE_CHECK": "1"}


def login_of(principal):
    """The arguments of `carbon.connect`, which are also a dbt profile's fields."""
    return {"url": principal.url, "client_id": principal.client_id, "client_secret": principal.secret}


def installing_into(folder):
    """Variables under which `pip install` fills the folder without a network, and programs find what it put there."""
    python = Path(os.environ["CARBON_CLIENTS"])
    [site] = python.glob("lib/python3.??/site-packages")
    return {
        "PATH": f"{python}/bin:{os.environ['PATH']}",
        "PYTHONPATH": str(folder / site.relative_to(python)),
        "PIP_PREFIX": str(folder),
        "PIP_NO_INDEX": "1",
        "PIP_NO_BUILD_ISOLATION": "0",  # which is how pip spells "no isolation"
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        **QUIET,
    }
