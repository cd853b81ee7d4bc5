"""Tells apart the series of a study whose k follows N in several ways, as in `5, sqrt(N), N/10`."""

import ast
import operator
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from phaseline.arrays import Floats, column
from phaseline.result import Result, narrowed

_K_LINE = re.compile(r'^(?:problem\.)?k = "?([^"\n]*)', re.MULTILINE)
_OPERATIONS: dict[Any, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    "min": np.minimum,
    "max": np.maximum,
    **{name: getattr(np, name) for name in ("sqrt", "log", "log2", "exp", "floor", "ceil")},
}


def by_sparsity_law(result: Result) -> list[tuple[str, Result]]:
    """A part for each formula of k. A point that two of them give is in both.

    The result stays whole unless the formulas of its latest input account for every point.
    """
    N, k = column(result.points, "N"), column(result.points, "k")
    laws = {}
    try:
        for line in _K_LINE.findall(str(result.attributes.get("input", ""))):
            text = f"[{line.replace('^', '**')}]"
            for node in ast.walk(ast.parse(text, mode="eval")):
                for item in node.elts if isinstance(node, ast.List) else []:
                    name = str(ast.get_source_segment(text, item)).replace("**", "^")
                    laws[name] = np.floor(_evaluate(item, N) + 0.5) == k
    except (SyntaxError, LookupError, TypeError):
        return [("", result)]
    follows_N = any(re.search(r"\b[Nnm]\b", name) for name in laws) and len(np.unique(N)) > 1
    if len(laws) < 2 or not follows_N or not np.any(list(laws.values()), axis=0).all():
        return [("", result)]
    return [
        (f"k = {name}", narrowed(result, result.points[rows]))
        for name, rows in laws.items()
        if rows.any()
    ]


def _evaluate(node: ast.expr, N: Floats) -> Floats:
    """Only for denoising, where m = N."""
    key: object
    match node:
        case ast.Constant(value=int() | float() as number):
            return np.full(len(N), float(number))
        case ast.Name(id="N" | "n" | "m"):
            return N
        case ast.BinOp(left=left, op=sign, right=right):
            key, parts = type(sign), [left, right]
        case ast.UnaryOp(op=prefix, operand=operand):
            key, parts = type(prefix), [operand]
        case ast.Call(func=ast.Name(id=name), args=parts):
            key = name
        case _:
            raise LookupError(ast.dump(node))
    return np.asarray(_OPERATIONS[key](*(_evaluate(part, N) for part in parts)))
