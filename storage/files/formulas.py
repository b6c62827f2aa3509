"""Keeping text from being run as a formula when a spreadsheet opens a CSV or TSV file."""

import re

_FORMULA = re.compile(r"'*(?![+-](?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?\Z)[=+\-@\t\r]")
MARK_OF_OUR_FILES = "model_name"


def guarded(text: str) -> str:
    return "'" + text if _FORMULA.match(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text[:1] == "'" and _FORMULA.match(text) else text
