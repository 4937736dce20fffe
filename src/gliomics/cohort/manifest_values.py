"""The kinds of value in `cohort.yml`, and the short forms in which each may be typed."""

import codecs
import re
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    PlainValidator,
)

Item = TypeVar("Item")


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def as_keys(default: Callable[[Any], Any]) -> BeforeValidator:
    """Let a list of names stand for a mapping, with a default value for each name."""
    return BeforeValidator(
        lambda value: value if isinstance(value, dict) else {str(name): default(name) for name in _as_list(value)}
    )


def _one_group(pattern: str) -> str:
    try:
        groups = re.compile(pattern).groups
    except re.error as error:
        raise ValueError(f"{pattern!r} is not a regular expression ({error}).") from None
    if groups != 1:
        raise ValueError(f"{pattern!r} needs exactly one pair of parentheses, around the part to keep.")
    return pattern


def _known_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError(f"{name!r} is not a text encoding. Give one such as cp1252 or utf-16.") from None
    return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name


def _number_or_name(label: Any) -> Any:
    text = str(label).strip()
    if not isinstance(label, str | int) or (
        re.fullmatch(r"[-+.,\d\s]*", text) and not (text.isdecimal() and int(text))
    ):
        raise ValueError(f"{label!r} is neither a label above 0 nor a segment's name. List several as [1, 4].")
    return int(text) if text.isdecimal() else text


MaskLabel = Annotated[int | str, PlainValidator(_number_or_name)]
OneOrMore = Annotated[list[Item], BeforeValidator(_as_list)]
Pattern = Annotated[str, AfterValidator(_one_group)]
Encoding = Annotated[str, AfterValidator(_known_encoding)]
Lower = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
