import os

import carbon
import pytest
from harness.clients import QUIET, login_of
from harness.dbt_project import DbtProject

LOGIN_VARIABLES = ["URL", "TENANT", "TOKEN", "CLIENT_ID", "CLIENT_SECRET", "ADMIN_SECRET", "DATA_DIR"]


@pytest.fixture(scope="session", autouse=True)
def no_login_of_the_developer(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in [*(f"CARBON_{name}" for name in LOGIN_VARIABLES), *(n for n in os.environ if n[:4] == "XDG_")]:
            patch.delenv(name, raising=False)
        for name, value in {"HOME": str(tmp_path_factory.mktemp("home")), **QUIET}.items():
            patch.setenv(name, value)
        yield


@pytest.fixture
def db(owner):
    with carbon.connect(**login_of(owner), namespace="sales") as connection:
        yield connection


@pytest.fixture
def dbt(owner, tmp_path):
    return DbtProject(tmp_path, owner)
