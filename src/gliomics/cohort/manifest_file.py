"""Reads `cohort.yml`, and words its mistakes for the person who typed it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, get_args, get_origin

import yaml
from pydantic import ValidationError

from gliomics.cohort.findings import Findings, Unreadable
from gliomics.cohort.manifest import FORMAT, Manifest, Section
from gliomics.core.wording import suggestion

NAME = "cohort.yml"
QUESTION = "?"
MAX_BYTES = 1_000_000
MAX_VALUES = 100_000


class _Loader(yaml.SafeLoader):
    """Leaves values as typed, so that `007` and `No` stay text, and refuses a key that is given twice."""

    yaml_implicit_resolvers: ClassVar = {}  # type: ignore[misc]

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"the key {key.value!r} is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


_Loader.add_implicit_resolver("tag:yaml.org,2002:null", re.compile(r"^(~|null|)$"), ["~", "n", ""])
_Loader.add_implicit_resolver("tag:yaml.org,2002:merge", re.compile(r"^<<$"), ["<"])


def read_manifest(folder: Path, findings: Findings) -> Manifest | None:
    """The folder's manifest, or None, with each of its mistakes in `findings`."""
    with findings.attempt():
        # A key with nothing after it counts as absent.
        typed = {key: value for key, value in _parse(folder / NAME).items() if value is not None}
        if str(typed.get("format", "")).isdecimal() and int(typed["format"]) > FORMAT:
            raise Unreadable(NAME, f"is format {typed['format']}; this release reads {FORMAT}. Upgrade gliomics.")
        questions = list(_questions(typed))
        for place in questions:
            findings.error(NAME, f"`{place}` is still a question. Replace the {QUESTION!r}, or delete the entry.")
        for message in _missing_partners(typed):
            findings.error(NAME, message)
        try:
            manifest = Manifest.model_validate(typed)
        except ValidationError as invalid:
            for error in invalid.errors():
                if not (questions and error["input"] in (QUESTION, [QUESTION])):
                    findings.error(NAME, _explain(error))
        else:
            return None if findings.errors else manifest
    return None


def _parse(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise Unreadable(NAME, f"not found in {path.parent.name!r}. `gliomics scan FOLDER` drafts one.")
    if path.stat().st_size > MAX_BYTES:
        raise Unreadable(NAME, f"is over the limit of {MAX_BYTES:,} bytes. Is it the right file?")
    try:
        typed = yaml.load(path.read_bytes(), _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        advice = "Indent with spaces, and put single quotes around values that hold { } * : or a backslash."
        raise Unreadable(NAME, f"line {line}: {error.problem}. {advice}") from None
    except (yaml.YAMLError, OSError, RecursionError):
        raise Unreadable(NAME, "cannot be read as YAML text. Save it as UTF-8.") from None
    if not isinstance(typed, dict):
        raise Unreadable(NAME, "holds no keys. It needs lines such as `clinical: {file: clinical.csv, id: patient}`.")
    return typed


def _questions(typed: dict[str, Any]) -> Iterator[str]:
    """The places where a drafted manifest still awaits an answer."""
    pending: list[tuple[str, Any]] = list(typed.items())
    for place, value in pending:
        if len(pending) > MAX_VALUES:
            raise Unreadable(NAME, f"expands to over {MAX_VALUES:,} values. Remove its nested aliases.")
        if value == QUESTION and ".missing" not in str(place):
            yield place
        elif isinstance(value, dict):
            pending += [(f"{place}.{key}", part) for key, part in value.items()]
        elif isinstance(value, list):
            pending += [(place, part) for part in value]


def _missing_partners(typed: dict[str, Any]) -> Iterator[str]:
    given = {key for key, value in typed.items() if value not in ([], {})}
    needs = [("images", "mask"), ("mask", "images"), ("brain", "images")]
    needs += [(key, "clinical") for key in ("endpoints", "covariates", "site", "strata", "label")]
    for key, partner in needs:
        if key in given and partner not in given:
            yield f"`{key}` needs `{partner}`. Add it."
    if "images" in given and "preprocessed" not in given:
        yield "`images` needs `preprocessed`: true if the scans are already registered and skull-stripped, else false."
    if not given & {"clinical", "images", "diffusion", "radiomics", "expression", "platforms", "mutations"}:
        yield "names no data. Add `clinical`, and `images` or `radiomics`."


def _explain(error: Mapping[str, Any]) -> str:
    steps = error["loc"]
    place = ".".join(str(step + 1) if isinstance(step, int) else step for step in steps)
    if error["type"] == "extra_forbidden":
        return f"`{place}` is not a known key. {suggestion(str(steps[-1]), _section_at(steps[:-1]).model_fields)}"
    if error["type"] == "missing":
        return f"`{place}` is required. Add it."
    if error["type"] == "value_error":
        return f"`{place}`: {error['ctx']['error']}" if place else str(error["ctx"]["error"])
    expected = "Input should be keys with values" if error["type"] == "model_type" else error["msg"]
    return f"`{place}`: {expected}, but is {str(error['input'])[:80]!r}."


def _section_at(steps: Sequence[str | int]) -> type[Section]:
    section: type[Section] = Manifest
    keys = map(str, steps)
    for key in keys:
        kind = section.model_fields[key].annotation
        if get_origin(kind) in (dict, list):
            next(keys)  # The entry's own name or number.
        section = next(each for each in (kind, *get_args(kind)) if isinstance(each, type) and issubclass(each, Section))
    return section
