"""Stage I of Radio-iBAG: each gene's expression, split into the parts that upstream platforms explain."""

from typing import ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from threadpoolctl import threadpool_limits

from gliomics.cohort.genes import IBAG_GENES
from gliomics.core.chain import Tables
from gliomics.core.errors import InputError
from gliomics.genomics.decomposition.gene import FEWEST_PATIENTS, Effect, fit_gene, platform_part
from gliomics.genomics.decomposition.names import OTHER, part_name


class PlatformDecomposition(BaseEstimator):
    """expression = mean + a smooth part for each upstream platform + `other`, gene by gene.

    X holds "expression" (patient x gene) and a patient x probe table for each key of `probes`, which maps
    platform -> gene -> probe columns. A gene-level platform maps each gene to itself. Genes default to iBAG's 49.
    Every patient with expression is used. A patient without a platform gets 0, the mean, for its part.

    A gene's probes are reduced to the principal components that reach `variance`. Each gets a penalised spline of at
    most `basis_size` - 1 degrees of freedom, with smoothness by GCV. A part's share is var(part) / var(expression);
    parts are correlated, so shares need not sum to 1. `transform` keeps parts whose share is at least `min_share`,
    named `<gene>:<platform>`. They are in SDs of the gene's expression (our reading) unless `standardise` is off.

    Fitted tables: `shares_` (by part: gene, platform, scores, edf, share, chance_share, kept), `comparison_` (by gene:
    patients, and explained, edf, gcv and aic of the GAM and of a linear fit) and `skipped_` (gene -> reason).
    `chance_share`, edf / (patients - 1), is about the least that as flexible a fit takes from pure noise.
    """

    frozen: ClassVar[tuple[str, ...]] = ("expression_", "probes_", "effects_", "parts_")

    def __init__(
        self,
        genes: list[str] | None = None,
        probes: dict[str, dict[str, list[str]]] | None = None,
        variance: float = 0.9,
        min_share: float = 0.1,
        basis_size: int = 10,
        standardise: bool = True,
    ) -> None:
        self.genes = genes
        self.probes = probes
        self.variance = variance
        self.min_share = min_share
        self.basis_size = basis_size
        self.standardise = standardise

    def fit(self, X: Tables, y: object = None) -> Self:
        """Fit every listed gene that the expression table has. The outcome is not used."""
        if not (0 < self.variance <= 1 and 0 <= self.min_share < 1 and self.basis_size >= 2):
            raise InputError("variance and min_share are fractions between 0 and 1, and basis_size is at least 2.")
        mapping = self.probes or {}
        if any(name in (OTHER, "expression") or ":" in name for name in mapping):
            raise InputError(f"The platforms are {list(mapping)}. None may be 'other' or 'expression', or hold a ':'.")
        expression = self._usable_expression(_table(X, "expression"))
        self.expression_ = pd.DataFrame({"mean": expression.mean(), "sd": expression.std()})
        self.probes_: dict[str, dict[str, list[str]]] = {gene: {} for gene in expression}
        for name, targets in mapping.items():
            available = _table(X, name).columns
            for gene, own in self.probes_.items():
                if found := [probe for probe in dict.fromkeys(targets.get(gene, ())) if probe in available]:
                    own[name] = found
            if not X[name].index.isin(expression.index).any():
                raise InputError(f"No patient of the {name} table has expression. Check that their ids match.")

        inputs, fits = self._arrays(X), {}
        with threadpool_limits(1):
            for gene, (values, platforms) in inputs.items():
                known = ~np.isnan(values)
                probes = {name: table[known] for name, table in platforms.items()}
                fits[gene] = fit_gene(values[known], probes, self.variance, self.basis_size)
        self.effects_: dict[str, dict[str, Effect]] = {gene: fit.effects for gene, fit in fits.items()}
        self.probes_ = {gene: {name: self.probes_[gene][name] for name in fit.effects} for gene, fit in fits.items()}

        rows, counts = {}, expression.count()
        for gene, fit in fits.items():
            known = ~np.isnan(inputs[gene][0])
            for name, part in self._split(gene, *inputs[gene]).items():
                edf, share = fit.edf.get(name, np.nan), part[known].var() / inputs[gene][0][known].var()
                rows[part_name(gene, name)] = (gene, name, fit.scores.get(name, 0), edf, share, edf / (known.sum() - 1))
        columns = ["gene", "platform", "scores", "edf", "share", "chance_share"]
        shares = pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("part")
        self.shares_ = shares.assign(kept=shares["share"] >= self.min_share)
        self.parts_ = list(self.shares_.index[self.shares_["kept"]])
        compared = {gene: {"patients": counts[gene], **fit.comparison} for gene, fit in fits.items() if fit.effects}
        self.comparison_ = pd.DataFrame.from_dict(compared, orient="index").rename_axis("gene")
        return self

    def transform(self, X: Tables) -> pd.DataFrame:
        """The kept parts, for each patient of the expression table. Missing expression leaves `other` at 0."""
        parts: dict[str, np.ndarray] = {}
        for gene, arrays in self._arrays(X).items():
            unit = self.expression_.at[gene, "sd"] if self.standardise else 1
            parts |= {part_name(gene, name): part / unit for name, part in self._split(gene, *arrays).items()}
        return pd.DataFrame({name: parts[name] for name in self.parts_}, X["expression"].index)

    def _usable_expression(self, table: pd.DataFrame) -> pd.DataFrame:
        genes = list(dict.fromkeys(IBAG_GENES if self.genes is None else self.genes))
        self.skipped_ = {gene: "not in the expression table" for gene in genes if gene not in table}
        found = [gene for gene in genes if gene in table]
        values = pd.DataFrame(_numbers(table, found, "expression"), table.index, found)
        self.skipped_ |= dict.fromkeys(values.columns[~(values.max() > values.min())], "its expression does not vary")
        scarce = values.columns[values.count() < FEWEST_PATIENTS]
        self.skipped_ |= dict.fromkeys(scarce, f"measured in fewer than {FEWEST_PATIENTS} patients")
        if len(self.skipped_) == len(genes):
            reasons = "; ".join(f"{gene}: {reason}" for gene, reason in list(self.skipped_.items())[:3])
            raise InputError(f"None of the {len(genes)} listed genes can be modelled ({reasons}). List other genes.")
        return values.drop(columns=list(self.skipped_), errors="ignore")

    def _arrays(self, X: Tables) -> dict[str, tuple[np.ndarray, dict[str, np.ndarray]]]:
        """Each gene's centred expression and its probes by platform, in the expression table's order."""
        expression = _table(X, "expression")
        centred = _numbers(expression, list(self.expression_.index), "expression") - self.expression_["mean"].to_numpy()
        arrays: dict = {gene: (centred[:, i], {}) for i, gene in enumerate(self.expression_.index)}
        for name in self.probes or {}:
            targets = {gene: own[name] for gene, own in self.probes_.items() if name in own}
            if targets:
                wanted = [probe for probes in targets.values() for probe in probes]
                values = pd.DataFrame(_numbers(_table(X, name), wanted, name), X[name].index).reindex(expression.index)
                blocks = np.split(values.to_numpy(), np.cumsum([len(probes) for probes in targets.values()])[:-1], 1)
                for gene, block in zip(targets, blocks, strict=True):
                    arrays[gene][1][name] = block
        return arrays

    def _split(self, gene: str, values: np.ndarray, platforms: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        parts = {name: platform_part(platforms[name], effect) for name, effect in self.effects_[gene].items()}
        return parts | {OTHER: np.nan_to_num(values - sum(parts.values()))}


def _table(X: Tables, name: str) -> pd.DataFrame:
    if name not in X:
        raise InputError(f"The model needs a {name} table, but was given only {', '.join(X) or 'nothing'}.")
    for axis in (X[name].index, X[name].columns):
        if axis.has_duplicates:
            raise InputError(f"The {name} table lists {axis[axis.duplicated()][0]!r} twice. Keep one.")
    return X[name]


def _numbers(table: pd.DataFrame, columns: list[str], name: str) -> np.ndarray:
    if absent := [column for column in columns if column not in table.columns]:
        raise InputError(f"The {name} table lacks {len(absent)} columns that the model needs, such as {absent[0]!r}.")
    values = table[columns].to_numpy(float, na_value=np.nan)
    if np.isinf(values).any():
        row, column = np.argwhere(np.isinf(values))[0]
        raise InputError(f"The {name} table's {columns[column]!r} is infinite for {table.index[row]!r}. Correct it.")
    return values
