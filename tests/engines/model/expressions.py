"""A filter in Iceberg's JSON, spelled so that Java and PyIceberg give it the door's meaning."""

import math
from functools import reduce

from engines.model.filters import Junction
from engines.model.schema import FLOATS, dotted
from engines.model.values import as_text


def joined(op, parts):
    return reduce(lambda left, right: {"type": op, "left": left, "right": right}, parts) if parts else op == "and"


def float_comparison(term, op, values):
    """Java puts -0.0 below 0.0, and Arrow orders no NaN, so both get a test of their own."""
    is_nan, not_nan = ({"type": test, "term": term} for test in ("is-nan", "not-nan"))

    def number(op, value):
        return {"type": op, "term": term, "value": value or (-0.0 if op in ("lt", "gt-eq") else 0.0)}

    def compare(op, value):
        if math.isnan(value):
            return {"lt": not_nan, "lt-eq": True, "gt": False, "gt-eq": is_nan}[op]
        if op.startswith("lt"):
            return joined("and", [not_nan, number(op, value)])
        return joined("or", [is_nan, number(op, value)])

    if op in ("eq", "in"):
        return joined("or", [joined("and", [compare("gt-eq", each), compare("lt-eq", each)]) for each in values])
    if op in ("not-eq", "not-in"):
        return joined("and", [joined("or", [compare("lt", each), compare("gt", each)]) for each in values])
    return compare(op, values[0])


def literal(field, value):
    return value if field.kind in ("boolean", "int", "long") else as_text(field, value)


def pyiceberg_literal(field, value):
    """It reads no bytes from text."""
    return bytes.fromhex(value) if field.kind in ("binary", "fixed") else literal(field, value)


def expression(node, literal=literal):
    if isinstance(node, Junction):
        return joined(node.op, [expression(part, literal) for part in node.parts])
    term, kind = dotted(node.path), node.field.kind
    test = {"type": node.op, "term": term}
    if node.op.endswith("null"):
        return test
    if node.values and kind in FLOATS:
        test = float_comparison(term, node.op, node.values)
    elif node.values:
        values = [literal(node.field, each) for each in node.values]
        test |= {"values": values} if node.op.endswith("in") else {"value": values[0]}
    # In Iceberg's logic a null is below every value, and differs from it.
    return joined("and", [{"type": "not-null", "term": term}, test])
