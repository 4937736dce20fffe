"""The keys of `cohort.yml`. Stored manifests must open in every later release: add keys, never change one."""

from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from gliomics.cohort.manifest_values import Encoding, Lower, MaskLabel, OneOrMore, Pattern, as_keys

FORMAT = 1


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_min_length=1, coerce_numbers_to_str=True)


class File(Section):
    """A file, relative to the cohort's folder or absolute. A bare path stands for `{file: path}`."""

    file: str

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, value: Any) -> Any:
        return {"file": value} if isinstance(value, str) else value

    @property
    def posix(self) -> str:
        """The path with forward slashes, so that a manifest written on Windows works everywhere."""
        return self.file.strip().replace("\\", "/")

    @property
    def label(self) -> str:
        """The name in messages and reports, which never give away the folders of the user's machine."""
        return PureWindowsPath(self.posix).name if PureWindowsPath(self.posix).anchor else self.posix

    def path(self, folder: Path) -> Path:
        return folder / self.posix


class TextFile(File):
    encoding: Encoding = "utf-8-sig"


class TableFile(TextFile):
    sheet: str | None = None
    header: PositiveInt | None = None
    delimiter: Literal[",", ";", "\t", "|", " "] | None = None
    decimal: Literal[".", ","] | None = None
    missing: OneOrMore[str] = []


class LabelledTable(TableFile):
    id: str | None = None
    id_pattern: Pattern | None = None


class PatientTable(LabelledTable):
    where: dict[str, OneOrMore[str]] = {}
    earliest: str | None = None


class FeatureTable(PatientTable):
    columns: OneOrMore[str] = []
    drop: OneOrMore[str] = []
    prefix: str | None = None


class Samples(TableFile):
    sample: str
    patient: str
    where: dict[str, OneOrMore[str]] = {}


class Annotation(TableFile):
    id: str | None = None
    symbol: str | None = None


class Matrix(LabelledTable):
    rows: Literal["patients", "genes"] | None = None
    name_pattern: Pattern | None = None
    annotation: Annotation | None = None


class Expression(Matrix):
    scale: Annotated[Literal["counts", "tpm", "log", "zscore"] | None, Lower] = None


class Targets(TableFile):
    probe: str | None = None
    gene: str | None = None


class PlatformTable(Matrix):
    gene_pattern: Pattern | None = None
    targets: Targets | None = None

    @model_validator(mode="after")
    def _one_source_of_genes(self) -> "PlatformTable":
        if self.gene_pattern and self.targets:
            raise ValueError("give `gene_pattern` or `targets`, not both.")
        return self


class VariantFilters(Section):
    min_quality: float = 30
    min_depth: NonNegativeInt | None = None
    min_allele_fraction: float = Field(0.05, ge=0, le=1)
    max_strand_bias: float = 0.7
    max_homopolymer: NonNegativeInt = 8
    max_population_frequency: float = Field(0.01, gt=0, le=1)


class Mutations(Matrix):
    filters: VariantFilters = VariantFilters()
    sequenced: PatientTable | None = None
    panel: OneOrMore[str] = []


class Endpoint(Section):
    time: str
    event: str | None = None
    unit: Annotated[Literal["days", "weeks", "months", "years"], Lower]
    censored_time: str | None = None
    event_values: OneOrMore[str] = []
    censored_values: OneOrMore[str] = []
    all_events: bool = False

    @model_validator(mode="after")
    def _has_events(self) -> "Endpoint":
        if self.all_events and (self.event or self.censored_time):
            raise ValueError("`all_events` contradicts `event` and `censored_time`. Remove one.")
        if not (self.event or self.censored_time or self.all_events):
            raise ValueError("name the `event` column, or set `all_events: true` if no patient is censored.")
        if bool(self.event_values) != bool(self.censored_values):
            raise ValueError("give both `event_values` and `censored_values`.")
        if {value.casefold() for value in self.event_values} & {value.casefold() for value in self.censored_values}:
            raise ValueError("a value is in both `event_values` and `censored_values`. Keep it in one.")
        return self


class Covariate(Section):
    """A clinical column. A bare name stands for `{column: name}`."""

    column: str | None = None
    cpg: OneOrMore[str] = []
    type: Literal["number", "category"] | None = None
    missing: OneOrMore[str] = []
    recode: dict[str, str] = {}

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"column": value} if isinstance(value, str) else value or {}

    @model_validator(mode="after")
    def _one_source(self) -> "Covariate":
        if self.column and self.cpg:
            raise ValueError("give `column` for a status as reported, or `cpg` for MGMT's percentages, not both.")
        return self


class Image(File):
    channel: NonNegativeInt | None = None
    series: str | None = None
    spacing: Annotated[tuple[PositiveFloat, ...], Field(min_length=2, max_length=3)] | None = None

    @model_validator(mode="after")
    def _names_patient(self) -> "Image":
        if "{patient}" not in self.file:
            raise ValueError("the path needs {patient} where the patient's id stands.")
        return self


class Drawn(Image):
    drawn_on: str | None = None


class Mask(Drawn):
    habitats: Annotated[dict[str, Annotated[OneOrMore[MaskLabel], Field(min_length=1)]], Field(min_length=1)]


class Diffusion(Section):
    """Diffusion series or FA maps. Each file that matches is one visit."""

    dwi: Image | None = None
    fa: Image | None = None
    scale: PositiveFloat = 1
    template: File | None = None
    registered: bool = False

    @model_validator(mode="after")
    def _one_source_and_space(self) -> "Diffusion":
        if (self.dwi is None) == (self.fa is None):
            raise ValueError("give either `dwi`, for diffusion series, or `fa`, for ready-made maps.")
        if (self.template is None) != self.registered:
            raise ValueError("name an FA `template`, or else set `registered: true` if the scans share one space.")
        if self.pattern.channel is not None or self.pattern.spacing is not None:
            raise ValueError("`channel` and `spacing` do not apply here. Give the path alone.")
        return self

    @property
    def pattern(self) -> Image:
        return self.dwi or self.fa  # type: ignore[return-value]


class ClassLabel(Section):
    """A clinical column of two classes. `time` is when it became known: a column, or one number for everyone."""

    column: str
    positive: str
    time: Annotated[float, Field(ge=0, allow_inf_nan=False)] | str | None = Field(None, union_mode="left_to_right")
    unit: Annotated[Literal["days", "weeks", "months", "years"] | None, Lower] = None
    missing: OneOrMore[str] = []
    recode: dict[str, str] = {}

    @model_validator(mode="after")
    def _time_has_unit(self) -> "ClassLabel":
        if self.time and self.unit is None:
            raise ValueError("`time` needs `unit`: days, weeks, months or years.")
        return self


class Split(Section):
    """Test patients have one of the `test` values in a clinical column, or a date or number from `test_from` on."""

    column: str
    test: OneOrMore[str] = []
    train: OneOrMore[str] = []
    test_from: str | None = None

    @model_validator(mode="after")
    def _one_rule(self) -> "Split":
        if bool(self.test) == (self.test_from is not None) or (self.train and not self.test):
            raise ValueError("give either `test` (and perhaps `train`), for values, or `test_from`, for a date.")
        if {value.casefold() for value in self.test} & {value.casefold() for value in self.train}:
            raise ValueError("a value is in both `test` and `train`. Keep it in one.")
        return self


class OwnScore(Section):
    """A clinical column with a score that the user brings. Its direction is never guessed."""

    column: str | None = None
    higher: Annotated[Literal["worse", "better"], Lower]


class Manifest(Section):
    format: PositiveInt = FORMAT
    simulated: bool = False
    clinical: OneOrMore[PatientTable] = []
    samples: Samples | None = None
    endpoints: dict[Annotated[str, Lower], Endpoint] = {}
    covariates: Annotated[dict[str, Covariate], as_keys(lambda name: name)] = {}
    site: Covariate | None = None
    strata: Covariate | None = None
    label: ClassLabel | None = None
    split: Split | None = None
    scores: dict[str, OwnScore] = {}
    exclude: Annotated[dict[str, str], as_keys(lambda _: "listed under exclude in cohort.yml")] = {}
    preprocessed: bool | None = None
    images: dict[str, Image] = {}
    mask: OneOrMore[Mask] = []
    brain: Drawn | None = None
    diffusion: Diffusion | None = None
    radiomics: OneOrMore[FeatureTable] = []
    second_mask: Image | None = None
    second_radiomics: OneOrMore[FeatureTable] = []
    volume: OneOrMore[str] = []
    expression: Expression | None = None
    platforms: dict[str, PlatformTable] = {}
    mutations: OneOrMore[Mutations] = []
    gene_sets: OneOrMore[TextFile] = []

    @model_validator(mode="after")
    def _masks_agree(self) -> "Manifest":
        names = [name for mask in self.mask for name in mask.habitats]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"the habitat {twice[0]} is in two entries of `mask`. Keep it in one.")
        for entry in filter(None, [*self.mask, self.brain]):
            if entry.drawn_on is not None and entry.drawn_on not in self.images:
                raise ValueError(f"`drawn_on` is {entry.drawn_on!r}, but the `images` are {list(self.images)}.")
        return self

    def files(self) -> dict[str, File]:
        """Every table and gene set file, by its place in the manifest, such as `clinical.1`."""
        found: dict[str, File] = {}

        def visit(role: str, value: object) -> None:
            if isinstance(value, File) and not isinstance(value, Image):
                found[role] = value
            if isinstance(value, list | dict | Section):
                for key, part in enumerate(value, 1) if isinstance(value, list) else dict(value).items():
                    visit(f"{role}.{key}".lstrip("."), part)

        visit("", self)
        return found
