"""Lists and records that Python, NumPy, JSON, PostgreSQL or R printed into a cell of text."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

# The ways in which a printed cell can begin. Testing for these is quicker than matching `_OPENING`.
OPENINGS = ("[", "(", "{", "array(", "c(", " ", "\n")
_OPENING = re.compile(r"""(?:array\(|c(?=\())?(?:[\[({]\s*)+(?:np\.str_\(|[ub])?['"]""")
_STRING = r"""[ub]?(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
# NumPy prints no commas, and Python would join the neighbouring strings into one.
_ITEM = re.compile(rf"({_STRING}|[\]}}])(\s+(?=[ub]?['\"\[{{]))?", re.DOTALL)
_FAULTS = (ValueError, TypeError, SyntaxError, MemoryError, RecursionError)


def looks_printed(cell: Any) -> bool:
    return isinstance(cell, str) and _OPENING.match(cell.lstrip()) is not None


def parsed(cell: Any) -> Any:
    """The list or dictionary that a cell spells out. Any other cell is returned as it is."""
    if not looks_printed(cell):
        return cell
    with suppress(*_FAULTS):
        return json.loads(cell)
    with suppress(*_FAULTS):
        source = _ITEM.sub(lambda item: item[1].replace("\n", " ") + "," * bool(item[2]), cell)
        value = _value(ast.parse(source.strip(), mode="eval").body)
        return value if isinstance(value, list | dict) else cell
    return cell


def _value(node: ast.expr) -> Any:
    match node:
        case ast.List(items) | ast.Tuple(items) | ast.Set(items) | ast.Call(ast.Name("c"), items):
            return list(map(_value, items))
        case ast.Dict(keys, values):
            return {_value(k): _value(v) for k, v in zip(keys, values, strict=True) if k}
        case ast.Call(_, [argument, *_]):  # array([...], dtype=object), or np.str_('...')
            return _value(argument)
        case ast.Name("nan"):
            return None
        case ast.Constant(value) if value is Ellipsis:
            raise ValueError("the list was printed with items left out")
    return ast.literal_eval(node)
