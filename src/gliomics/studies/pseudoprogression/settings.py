"""The study's settings. conf/base/parameters_pseudoprogression.yml repeats the defaults, with notes."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from gliomics.studies.settings import Genes, Settings, StudySettings, ValidationSettings

Share = Annotated[float, Field(gt=0, lt=1)]


class DictionarySettings(Settings):
    patch: int = Field(13, ge=3, le=32)
    atoms: int = Field(100, ge=2, le=1000)
    shared_atoms: int = Field(10, ge=0, le=100)
    nonzeros: int = Field(10, ge=1, le=50)
    stride: int = Field(2, ge=1, le=32)
    training_patches: int = Field(20_000, ge=500, le=1_000_000)
    iterations: int = Field(10, ge=1, le=200)

    @model_validator(mode="after")
    def _leaves_room_for_class_atoms(self) -> Self:
        if self.shared_atoms >= self.patch**2:
            raise ValueError(f"shared_atoms must be fewer than the {self.patch**2} pixels of a patch")
        return self


class SvmSettings(Settings):
    max_features: int = Field(200, ge=1, le=2000)
    folds: int = Field(10, ge=3, le=50)


class ScreenSettings(Settings):
    alpha: Share = 0.005
    max_genes: int = Field(500, ge=1, le=5000)


class AssociationSettings(Settings):
    count: int = Field(23, ge=1, le=500)
    sparsity: Share = 0.05
    low_rank: Share = 0.1
    grid: list[Share] = Field([0.01, 0.02, 0.05, 0.1, 0.2], min_length=2, max_length=12)


class ScoreSettings(Settings):
    horizon: int = Field(24, ge=1, le=240)
    penalty: PositiveFloat | None = None
    min_share: float = Field(0.1, gt=0, lt=0.5)


class PseudoprogressionSettings(StudySettings):
    features: str | dict[str, Any] = "habitats"
    genes: Genes = Field([], max_length=500)
    normalisation: Literal["training", "cohort"] = "training"
    slice_mm: float = Field(4, gt=0, le=50)
    dictionary: DictionarySettings = DictionarySettings()
    svm: SvmSettings = SvmSettings()
    screen: ScreenSettings = ScreenSettings()
    association: AssociationSettings = AssociationSettings()
    score: ScoreSettings = ScoreSettings()
    permutations: int = Field(1000, ge=19, le=100_000)
    bootstrap: int = Field(1000, ge=100, le=100_000)
    validation: ValidationSettings = ValidationSettings(repeats=1)

    def quick(self) -> Self:
        lighter = {
            "dictionary": self.dictionary.capped(training_patches=4000, iterations=5),
            "svm": self.svm.capped(folds=5),
            "association": self.association.model_copy(update={"grid": self.association.grid[::2]}),
        }
        return super().quick().capped(permutations=199, bootstrap=200).model_copy(update=lighter)
