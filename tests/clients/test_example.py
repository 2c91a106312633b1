import os
import subprocess

import carbon
import pytest
from harness.server import ROOT


def test_the_notebook_runs_headless_and_writes_the_fit_that_sql_finds(own_server, tmp_path):
    server = own_server()
    assert server.cli("demo").returncode == 0
    env = os.environ | {"HOME": str(server.home), "PYTHONPATH": str(ROOT / "clients/python/src")}
    (tmp_path / "notebook.py").write_text((ROOT / "examples/notebook.py").read_text())
    subprocess.run(["marimo", "export", "html", "notebook.py", "-o", "page.html"], cwd=tmp_path, env=env, check=True)

    db = carbon.connect(data_dir=server.data_dir, namespace="shop")
    [(intercept, slope)] = db.sql(
        "SELECT regr_intercept(amount, quantity), regr_slope(amount, quantity) FROM orders WHERE status <> 'returned'"
    )
    assert dict(iter(db.sql("FROM forecast"))) == pytest.approx({n: intercept + slope * n for n in range(1, 11)})
