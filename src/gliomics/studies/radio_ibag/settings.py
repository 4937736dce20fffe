"""The study's settings. conf/base/parameters_radio_ibag.yml explains each."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from gliomics.imaging.preprocessing.settings import Preprocessing, Step
from gliomics.studies.settings import Genes, Names, Settings, StudySettings, ValidationSettings

MOST_GENES = 1000
QUICK_META_FEATURES = 4


class MetaFeatureSettings(Settings):
    components: int | None = Field(None, ge=1, le=200)
    penalty: float | None = Field(None, ge=0, allow_inf_nan=False)
    variance: float = Field(0.9, gt=0, le=1)
    retained: float = Field(0.8, gt=0, le=1)


class DecompositionSettings(Settings):
    variance: float = Field(0.9, gt=0, le=1)
    min_share: float = Field(0.1, ge=0, le=0.25)
    basis_size: int = Field(10, ge=2, le=40)


class Thresholds(Settings):
    genes: float = Field(0.075, gt=0, lt=10)
    survival: float = Field(0.05, gt=0, lt=1)
    fdr: float = Field(0.1, gt=0, lt=1)


class Priors(Settings):
    a: float = Field(0.001, gt=0, le=1e6)
    b: float = Field(0.001, gt=0, le=1e6)
    c: float = Field(1.0, gt=0, le=1e6)
    a_tilde: float = Field(2.0, gt=0, le=1e6)
    b_tilde: float | None = Field(None, gt=0, le=1e6)
    signal_share: float = Field(0.5, gt=0, le=1e6)


class Sampling(Settings):
    sampler: Literal["compiled", "direct", "nuts"] = "compiled"
    chains: int = Field(4, ge=2, le=32)
    draws: int = Field(1000, ge=20, le=20_000)
    tune: int | None = Field(None, ge=0, le=20_000)
    extensions: int = Field(3, ge=0, le=8)
    mean_sweeps: int = Field(400, ge=20, le=20_000)


class Checks(Settings):
    hyperpriors: bool = True
    meta_features: int = Field(1, ge=0)


class BiasFirst(Preprocessing):
    """In the paper's order, with N4 for its N3."""

    steps: list[Step] = Field(["bias", "register", "resample"])


class RadioIbagSettings(StudySettings):
    features: str | dict[str, Any] = "radio_ibag"
    preprocessing: BiasFirst = BiasFirst()
    genes: Genes | None = Field(None, min_length=1, max_length=MOST_GENES)
    gene_set: str | None = None
    min_genes: int = Field(5, ge=1)
    platforms: Names | None = None
    meta_features: MetaFeatureSettings = MetaFeatureSettings()
    decomposition: DecompositionSettings = DecompositionSettings()
    thresholds: Thresholds = Thresholds()
    priors: Priors = Priors()
    sampling: Sampling = Sampling()
    passed_draws: int = Field(0, ge=0, le=200)
    checks: Checks = Checks()
    validation: ValidationSettings = ValidationSettings(repeats=1)

    @model_validator(mode="after")
    def _one_gene_list(self) -> Self:
        if self.genes is not None and self.gene_set is not None:
            raise ValueError("give genes or gene_set, not both")
        return self

    def quick(self) -> Self:
        """Also fewer meta-features, folds and draws, and no refits under other hyperpriors."""
        components = self.meta_features.components or QUICK_META_FEATURES
        sampler = "direct" if self.sampling.sampler == "compiled" else self.sampling.sampler
        lighter = {
            "meta_features": self.meta_features.model_copy(update={"components": components}),
            "sampling": self.sampling.capped(draws=750, mean_sweeps=150).model_copy(update={"sampler": sampler}),
            "checks": self.checks.model_copy(update={"hyperpriors": False}),
            "validation": super().quick().validation.capped(folds=3),
        }
        return self.model_copy(update=lighter)
