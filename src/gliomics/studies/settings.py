"""Settings that every study has."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    PositiveInt,
    model_validator,
)

from gliomics.cohort.genes import symbol
from gliomics.imaging.preprocessing.settings import Preprocessing

Profile = Literal["full", "quick"]


def _from_text(names: Any) -> Any:
    """On the command line, a list is typed as "EGFR PTEN TP53"."""
    return re.findall(r"[^\s,;]+", names) if isinstance(names, str) else names


def _current_symbols(genes: list[str]) -> list[str]:
    """From any letter case or an old symbol. A repeated gene counts once."""
    return list(dict.fromkeys(symbol(gene) or gene for gene in genes))


Names = Annotated[list[str], BeforeValidator(_from_text)]
Genes = Annotated[Names, AfterValidator(_current_symbols)]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    def capped(self, **limits: int) -> Self:
        """A copy in which each named count is at most its limit."""
        return self.model_copy(update={name: min(getattr(self, name), limit) for name, limit in limits.items()})


class Robustness(Settings):
    """Settings of the run, which apply to every study."""

    combat: bool = False
    reference_site: str | None = None
    min_icc: float | None = Field(None, gt=0, lt=1)
    shuffles: int = Field(0, ge=0, le=10_000)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.reference_site is not None and not self.combat:
            raise ValueError("reference_site needs combat=true")
        if 0 < self.shuffles < 5:
            raise ValueError("give 5 or more shuffles, or 0 for none")
        return self


class ValidationSettings(Settings):
    folds: int = Field(5, ge=3, le=20)
    repeats: int = Field(5, ge=1, le=100)
    horizons: list[PositiveInt] = Field([6, 12, 24], min_length=1, max_length=6)
    imputations: int = Field(20, ge=2, le=500)
    reference_levels: dict[str, str] = {}


class LassoSettings(Settings):
    folds: int = Field(10, ge=3, le=100)
    rule: Literal["min", "1se"] = "min"


class StudySettings(Settings):
    endpoint: str = "os"
    features: str | dict[str, Any]
    engine: Literal["numba", "pyradiomics"] = "numba"
    preprocessing: Preprocessing = Preprocessing()
    min_volume: NonNegativeFloat | dict[str, NonNegativeFloat] = 0.0
    validation: ValidationSettings = ValidationSettings()

    def quick(self) -> Self:
        """Lighter resampling, for a first look."""
        return self.model_copy(update={"validation": self.validation.capped(repeats=1, imputations=5)})
