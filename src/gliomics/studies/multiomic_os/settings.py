"""The study's settings."""

from typing import Any, Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from gliomics.imaging.preprocessing.settings import Preprocessing, Step
from gliomics.studies.settings import Genes, Settings, StudySettings, ValidationSettings

# The genes of both of the paper's panels, without IDH1 and IDH2.
PANEL = [
    *("ARID2", "ATRX", "BRAF", "CDKN2A", "CIC", "DNMT3A", "EGFR", "FGFR2", "FUBP1", "KDR", "KRAS", "MDM4", "MET"),
    *("NF1", "NOTCH2", "NTRK1", "PDGFRA", "PIK3CA", "PIK3R1", "PTEN", "PTPN11", "RB1", "SETD2", "SMARCB1", "TP53"),
]


class DeepSettings(Settings):
    use: bool | Literal["auto"] = "auto"
    weights: str = Field("timm/vgg19.tv_in1k", min_length=1)


class IndexSettings(Settings):
    short_months: PositiveFloat = 6
    long_months: PositiveFloat = 18
    min_deviation: float = Field(0.3, ge=0, le=0.7)
    costs: list[float] = Field([0.1, 1.0, 10.0], min_length=1, max_length=20)
    drop: float = Field(0.2, ge=0.01, le=0.9)
    folds: int = Field(5, ge=3, le=20)
    final: Literal["refit", "best_fold"] = "refit"

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.short_months > self.long_months:
            raise ValueError("short_months must not be above long_months.")
        if not all(0 < cost <= 1000 for cost in self.costs):
            raise ValueError("each of the costs must be above 0, and at most 1000.")
        return self


class GeneSettings(Settings):
    names: Genes = Field(PANEL, max_length=1000)
    fewest_mutated: int = Field(3, ge=1)
    rule: Literal["deviance", "test_splits"] = "deviance"
    splits: int = Field(100, ge=2, le=1000)
    repeats: int = Field(100, ge=1, le=1000)


class OneRepeat(ValidationSettings):
    repeats: int = Field(1, ge=1, le=100)


class FullPreprocessing(Preprocessing):
    """In the paper's order."""

    steps: list[Step] = Field(["register", "atlas", "resample", "brain", "bias", "denoise", "scale"])


class MultiomicSettings(StudySettings):
    features: str | dict[str, Any] = "multiomic_os"
    preprocessing: FullPreprocessing = FullPreprocessing()
    idh_wildtype_only: bool = True
    deep: DeepSettings = DeepSettings()
    index: IndexSettings = IndexSettings()
    genes: GeneSettings = GeneSettings()
    validation: OneRepeat = OneRepeat()

    def quick(self) -> Self:
        lighter = {"index": self.index.capped(folds=3), "genes": self.genes.capped(splits=20, repeats=5)}
        return super().quick().model_copy(update=lighter)
