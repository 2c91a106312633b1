"""The harness's own wait, on a clock that only its pauses move."""

from types import SimpleNamespace

import pytest
import requests
from harness import api
from harness.api import at_least, containing, eventually, succeeded


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    pauses = []
    monkeypatch.setattr(api, "time", SimpleNamespace(sleep=pauses.append, monotonic=lambda: sum(pauses)))
    return pauses


@pytest.mark.parametrize(
    ("values", "condition"),
    [
        ([None, [], "ready"], {}),
        ([["a"], None, []], {"equals": []}),
        ([0, None], {"equals": None}),
        ([1, 2, 3], {"until": at_least(3)}),
        (["", "starting", "it has started"], {"until": containing("started")}),
    ],
)
def test_it_gives_the_first_value_that_fits(values, condition, pauses):
    assert eventually(iter(values).__next__, **condition) == values[-1]
    assert len(pauses) == len(values) - 1


def test_a_failure_shows_the_last_value(pauses):
    with pytest.raises(AssertionError, match=r"After 5 s .*\['building', (\d+)\]") as failure:
        eventually(lambda: ["building", len(pauses)], 5, equals=["ready"])
    assert f"{len(pauses)}]" in str(failure.value)
    assert sum(pauses[:-1]) < 5 <= sum(pauses)


def test_a_failure_shows_a_responses_status_and_body():
    refused = requests.Response()
    refused.status_code, refused._content = 503, b"in the making"
    with pytest.raises(AssertionError, match="503: in the making"):
        eventually(lambda: refused, until=succeeded)


def test_a_failed_assertion_while_looking_is_not_tried_again(pauses):
    with pytest.raises(AssertionError, match="the server has died"):
        eventually(lambda: api.ok(SimpleNamespace(status_code=500, text="the server has died")))
    assert pauses == []


def test_it_looks_often_at_first_and_then_seldom(pauses):
    eventually(lambda: sum(pauses), until=at_least(30))
    assert pauses == sorted(pauses)
    assert (pauses[0], pauses[-1]) == (0.01, 0.5)
    assert len(pauses) < 100
