"""What reading a cohort turns up: problems, notes and the patients left out."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

from gliomics.core.errors import InputError
from gliomics.core.wording import count, examples


@dataclass(frozen=True)
class Problem:
    """A fault in the input, with its remedy in `message`. An error stops a run; a warning does not."""

    file: str
    message: str
    column: str | None = None
    patient: str | None = None
    severity: Literal["error", "warning"] = "error"

    def __str__(self) -> str:
        column = "" if self.column is None else f", column {self.column!r}"
        return f"{self.file}{column}: {self.message}"


class Unreadable(InputError):
    """A problem that ends the reading of one file or column. Takes the fields of a `Problem`."""

    def __str__(self) -> str:
        return str(Problem(*self.args))


@dataclass
class Findings:
    """Collects what the readers find, so that the user hears of every problem at once."""

    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    left_out: list[tuple[str, str, str]] = field(default_factory=list)

    def error(self, file: str, message: str, column: str | None = None, patient: str | None = None) -> None:
        self._add(Problem(file, message, column, patient))

    def warn(self, file: str, message: str, column: str | None = None, patients: Sequence[str] = ()) -> None:
        """Record a doubt. `doubts` and `notes` get it without its patients, for the report, which names none."""
        named = f"{message} Patients: {examples(patients)}." if patients else message
        self._add(Problem(file, named, column, next(iter(patients), None), "warning"))
        self.doubts.append(str(Problem(file, message, column)))
        self.notes.append(self.doubts[-1])

    def _add(self, problem: Problem) -> None:
        if problem not in self.problems:
            self.problems.append(problem)

    def note(self, file: str, message: str) -> None:
        self.notes.append(f"{file}: {message}")

    def exclude(self, patients: Iterable[str], source: str, reason: str) -> None:
        self.left_out.extend((patient, source, reason) for patient in patients)

    def extend(self, other: "Findings") -> None:
        for problem in other.problems:
            self._add(problem)
        self.notes += other.notes
        self.doubts += other.doubts
        self.left_out += other.left_out

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Record the problem that ends the block, and carry on after it."""
        try:
            yield
        except Unreadable as error:
            self.error(*error.args)

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.severity == "error"]

    @property
    def exclusions(self) -> pd.DataFrame:
        """A row for each patient or sample left out: patient, source, reason."""
        return pd.DataFrame(sorted(set(self.left_out)), columns=["patient", "source", "reason"])

    def raise_errors(self, cohort: str) -> None:
        if self.errors:
            listed = "".join(f"\n- {problem}" for problem in self.errors)
            raise InputError(f"Cohort {cohort!r} has {count(len(self.errors), 'problem')}:{listed}")
