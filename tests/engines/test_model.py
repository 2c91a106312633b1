"""The door, PyIceberg and Java write one table in turn, and after each step all must read what a plain model holds.

A seed decides a table's whole life. With --long, CARBON_MODEL_STEPS steps are taken, on tables whose seeds count up
from CARBON_MODEL_SEED. model/limits.py lists what Java and PyIceberg are spared.
"""

import math
import os
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from engines.model import steps
from engines.model.trial import Trial
from harness.java import Java

pytestmark = pytest.mark.filterwarnings("ignore:Merge on read is not yet supported")

STEPS_PER_TABLE = 25
SHORT_SEEDS = [1, 3, 5, 6, 10]  # between them, every format and writer
FIRST_SEED = int(os.environ.get("CARBON_MODEL_SEED", "100"))
TABLES = math.ceil(int(os.environ.get("CARBON_MODEL_STEPS", "1000")) / STEPS_PER_TABLE)


@pytest.fixture(scope="module")
def lake(shared_server):
    owner = shared_server("sqlite").tenant().owner
    java = Java(owner, "model/Model.java")
    with ThreadPoolExecutor(1) as background:
        yield SimpleNamespace(owner=owner, java=java, catalog=owner.catalog(), background=background)
    java.stop()


def live(lake, seed, name):
    trial = Trial(lake, seed, name)
    try:
        steps.run(trial, STEPS_PER_TABLE)
    finally:
        # pytest shows it if the test has failed.
        print(f"-- Replay: CARBON_MODEL_SEED={seed} CARBON_MODEL_STEPS=1, with --long -m long", *trial.log, sep="\n")


@pytest.mark.xdist_group("model")
@pytest.mark.parametrize("seed", SHORT_SEEDS)
def test_every_engine_reads_what_the_model_holds(lake, seed):
    live(lake, seed, f"sales.short_{seed}")


@pytest.mark.long
@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + TABLES))
def test_every_engine_reads_what_the_model_holds_on_many_tables(lake, seed):
    live(lake, seed, f"sales.long_{seed}")
