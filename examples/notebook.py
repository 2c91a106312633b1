"""Fits a line to the shop of `carbon demo`, and writes its forecast back: `marimo edit examples/notebook.py`."""

import marimo

app = marimo.App()


@app.cell
def _():
    import carbon
    import numpy as np
    import pandas as pd

    db = carbon.connect(namespace="shop")
    return db, np, pd


@app.cell
def _(db):
    # The ontology answers without SQL. Like all below, it shows only what your grants and policies let you see.
    revenue = {"function": "sum", "property": "amount"}
    db.ontology.aggregate("order", metrics=revenue, group_by="customer.country").to_pandas()
    return


@app.cell
def _(db, np):
    # Least squares of an order's amount on its quantity, a batch at a time, so the table can be of any size.
    query = "SELECT quantity, amount::DOUBLE AS amount FROM orders WHERE status <> :status"
    gram, moments = np.zeros((2, 2)), np.zeros(2)
    for batch in db.sql(query, {"status": "returned"}).batches():
        features = np.column_stack([np.ones(batch.num_rows), batch["quantity"].to_numpy()])
        gram += features.T @ features
        moments += features.T @ batch["amount"].to_numpy()
    intercept, slope = np.linalg.solve(gram, moments)
    return intercept, slope


@app.cell
def _(db, intercept, pd, slope):
    forecast = pd.DataFrame({"quantity": range(1, 11)})
    forecast["amount"] = intercept + slope * forecast["quantity"]
    db.write("forecast", forecast, mode="replace")
    db.table("forecast").scan().to_pandas()
    return


if __name__ == "__main__":
    app.run()
