"""Sorts conditions in C source into InstruGuard's five patterns, by keywords and indentation."""

import re
from collections.abc import Sequence

SWITCH, NESTED, RETURNS, IN_LOOP, LOGICAL = FIVE = (
    "switch", "if in if", "if-return chain", "if in loop", "&& or ||")
LOOP, OTHER = "loop's own test", "other"
ALL = (*FIVE, LOOP, OTHER)

# A statement is taken to span at most this many lines.
REACH = 6


def classify(lines: Sequence[str], number: int) -> str:
    """The pattern of the statement on a line, counted from 1."""
    if not 0 < number <= len(lines):
        return OTHER
    first = _statement_start(lines, number - 1)
    statement = _statement(lines, first)
    if re.match(r"switch\b", statement):
        return SWITCH
    if re.search(r"&&|\|\|", statement):
        return LOGICAL
    if _is_loop(statement):
        return LOOP
    if not _is_if(statement):
        return OTHER
    if _returns(lines, first) and any(_returns(lines, each) for each in _neighbours(lines, first)):
        return RETURNS
    outer = _enclosing(lines, first)
    if _is_loop(outer):
        return IN_LOOP
    return NESTED if "else" in statement[:8] or re.match(r"(if|else)\b", outer) else OTHER


def _code(line: str) -> str:
    return re.sub(r"/\*.*?(\*/|$)|//.*|^\s*(#|\* |\*/).*", "", line).strip()


def _indent(line: str) -> int:
    wide = line.expandtabs()
    return len(wide) - len(wide.lstrip())


def _is_if(statement: str) -> bool:
    return bool(re.match(r"(else\s+)?if\b", statement))


def _is_loop(statement: str) -> bool:
    return bool(re.match(r"(for|while|do)\b", statement))


def _open_brackets(lines: Sequence[str]) -> int:
    return sum(_code(line).count("(") - _code(line).count(")") for line in lines)


def _statement_start(lines: Sequence[str], index: int) -> int:
    return next((first for first in range(index - 1, max(index - REACH, -1), -1)
                 if _open_brackets(lines[first:index]) > 0), index)


def _statement(lines: Sequence[str], first: int) -> str:
    end = next((end for end in range(first + 1, first + REACH)
                if _open_brackets(lines[first:end]) <= 0), first + 1)
    return " ".join(map(_code, lines[first:end])).lstrip("} ")


def _returns(lines: Sequence[str], first: int) -> bool:
    """Whether this is an `if` whose body is a return."""
    text = " ".join(map(_code, lines[first:first + REACH])).lstrip("} ")
    return _is_if(text) and bool(re.match(r"[^;{]*\)\s*\{?\s*return\b", text))


def _neighbours(lines: Sequence[str], index: int) -> list[int]:
    """The statements before and after one, at its depth."""
    found = []
    for others in (range(index - 1, -1, -1), range(index + 1, len(lines))):
        level = (other for other in others if _code(lines[other]).strip("{} ")
                 and _indent(lines[other]) <= _indent(lines[index]))
        found.append(next(level, index))
    return [other for other in found if other != index]


def _enclosing(lines: Sequence[str], index: int) -> str:
    outer = (other for other in range(index - 1, -1, -1) if _code(lines[other]).strip("{} ")
             and _indent(lines[other]) < _indent(lines[index]))
    return _statement(lines, _statement_start(lines, next(outer, 0)))
