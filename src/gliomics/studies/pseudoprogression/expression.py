"""Expression as the score reads it, which is all that a frozen model needs of a new cohort."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd

from gliomics.cohort import Cohort
from gliomics.core.errors import InputError
from gliomics.radiogenomics.gene_choice import EXPRESSION
from gliomics.studies.features import Features, FeatureSource

PROFILE_GENES = 200
FEWEST_TO_NORMALISE = 20


def expression_profile(expression: pd.DataFrame) -> dict[str, list[float]]:
    """The mean and SD of an even spread of well expressed genes: enough to recognise another platform."""
    moments = pd.DataFrame({"mean": expression.mean(), "sd": expression.std()}).query("sd > 0").sort_index()
    moments = moments[moments["mean"] >= moments["mean"].median()]
    return moments.iloc[:: len(moments) // PROFILE_GENES + 1].T.to_dict("list")


def _parts(expression: pd.DataFrame, cohort: Cohort) -> list[pd.DataFrame]:
    return [part for _, part in expression.groupby(expression.index.isin(cohort.design.test_patients))]


@dataclass(frozen=True)
class ExpressionSource(FeatureSource):
    """With `normalisation` "training", values are taken as they are, and must resemble the training `profile`.

    With "cohort", each gene is z-scored among each cohort's own patients, which carries a model to another platform.
    The test part of a split counts as a cohort of its own. Folds need no such care: every later step ranks or rescales
    each gene among its own training patients, which undoes this.
    """

    what: ClassVar[str] = "expression"
    scores_imaging: ClassVar[bool] = False

    normalisation: str = "training"
    profile: dict[str, list[float]] = field(default_factory=dict)

    def patients(self, cohort: Cohort) -> pd.Index:
        return cohort.patients[:0] if cohort.expression is None else cohort.expression.index

    def require(self, cohort: Cohort) -> None:
        self._expression(cohort)

    def read(self, cohort: Cohort, cache: Path | None) -> Features:
        expression = self._expression(cohort)
        usable = Features.of(self, expression, None)
        expression = usable.table
        if self.normalisation == "cohort":
            scaled = [(part - part.mean()) / part.std() for part in _parts(expression, cohort)]
            expression = pd.concat(scaled).loc[expression.index]
        return replace(usable, table=expression[[]], more={EXPRESSION: expression})

    def _expression(self, cohort: Cohort) -> pd.DataFrame:
        if (expression := cohort.expression) is None:
            raise InputError(f"The score needs expression, which {cohort.name} lacks. Add it to its cohort.yml.")
        sizes = [len(part) for part in _parts(expression, cohort)]
        if self.normalisation == "cohort" and min(sizes, default=0) < FEWEST_TO_NORMALISE:
            where = " in one part of its split" if len(sizes) > 1 else ""
            raise InputError(
                f"With normalisation=cohort, genes are z-scored within each cohort, which needs {FEWEST_TO_NORMALISE} "
                f"patients; {cohort.name} has {min(sizes, default=0)}{where}."
            )
        if self.normalisation == "training":
            self._require_same_scale(expression, cohort.name)
        return expression

    def _require_same_scale(self, expression: pd.DataFrame, name: str) -> None:
        profile = pd.DataFrame(self.profile, ["mean", "sd"]).T
        if not len(genes := profile.index.intersection(expression.columns)):
            return
        z = (expression[genes] - profile["mean"][genes]) / profile["sd"][genes]
        shift = z.mean().abs().median()
        spread = z.std().median() if len(z) >= FEWEST_TO_NORMALISE else 1.0
        # A few patients may lie well away from the mean; a large cohort on the same platform does not.
        shifted = shift > 0.75 + 1.5 / np.sqrt(len(z))
        if shifted or not 1 / 3 < spread < 3:
            found = (
                f"lies {shift:.1f} training SDs from the training mean"
                if shifted
                else f"varies {spread:.2f} times as much"
            )
            raise InputError(
                f"The expression of {name} is not on the training cohort's scale: a typical gene {found}. For another "
                "platform, train with pseudoprogression.normalisation=cohort, which z-scores genes within each cohort."
            )
