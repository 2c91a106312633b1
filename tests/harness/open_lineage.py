"""OpenLineage's events, as an outside engine sends them."""

import uuid


def dataset(name, namespace="carbon", **facets):
    return {"namespace": namespace, "name": name, "facets": facets}


def event(inputs=(), outputs=(), kind="COMPLETE", run=None):
    inputs, outputs = (
        [dataset(each) if isinstance(each, str) else each for each in side] for side in (inputs, outputs)
    )
    job = {"namespace": "etl", "name": "nightly"}
    return {
        "eventType": kind,
        "run": {"runId": run or str(uuid.uuid4())},
        "job": job,
        "inputs": inputs,
        "outputs": outputs,
    }


def report(principal, *arguments, **fields):
    return principal.request("POST", "/api/v1/lineage", event(*arguments, **fields))
