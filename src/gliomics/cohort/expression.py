"""Gene expression, brought to a log scale one sample at a time, so that no patient's values depend on another's."""

import numpy as np
import pandas as pd

from gliomics.cohort.findings import Findings, Unreadable
from gliomics.cohort.genes import read_annotation, symbols
from gliomics.cohort.manifest import Manifest
from gliomics.cohort.matrices import Context, collapse, read_matrix
from gliomics.core.wording import count, examples

# No log2 expression reaches the first, and a table of linear values soon passes the second.
_LOG_CEILING = 50
_LINEAR_FLOOR = 30
_TREATMENT = {
    "counts": "counts, taken as log2(1 + counts per million of the sample's total)",
    "tpm": "TPM or other normalised linear values, taken as log2(1 + value)",
    "log": "log values, taken as they are",
    "zscore": "z-scores, taken as they are",
}


def read_expression(manifest: Manifest, context: Context, findings: Findings) -> pd.DataFrame | None:
    """Repeats of a gene are summed if linear, and averaged otherwise."""
    if (file := manifest.expression) is None:
        return None
    frame = read_matrix(file, context, "expression", findings)
    scale = _scale(frame.to_numpy(), file.scale, file.label)
    findings.note(file.label, f"holds {_TREATMENT[scale]}.")
    linear = scale in ("counts", "tpm")
    if linear:
        totals = frame.to_numpy().sum(axis=1, where=frame.notna().to_numpy())
        if not totals.any():
            raise Unreadable(file.label, "holds only zeros. Is it the right file?")
        if (totals == 0).any():
            findings.exclude(frame.index[totals == 0], "expression", "every value is zero")
            frame, totals = frame[totals > 0], totals[totals > 0]
    _point_out_copies(frame, file.label, findings)
    names = symbols(list(frame.columns), read_annotation(file.annotation, context.folder), file.label, findings)
    frame = collapse(frame, names, "sum" if linear else "mean", file.label, findings)
    if linear:
        values = frame.to_numpy() * (1e6 / totals[:, None] if scale == "counts" else 1.0)
        values += 1
        frame = pd.DataFrame(np.log2(values, out=values), frame.index, frame.columns)
    if missing := np.isnan(frame.to_numpy()).sum():
        findings.note(file.label, f"{count(missing, 'cell')} missing or infinite.")
    return frame


def _scale(values: np.ndarray, declared: str | None, file: str) -> str:
    """The declared scale, if the values allow it; without one, the only scale that they allow."""
    low, high = np.nanmin(values), np.nanmax(values)
    sample = values[:: len(values) // 50 + 1]
    whole = not (np.nan_to_num(sample) % 1).any()
    totals = np.nansum(sample, axis=1)
    per_million = np.allclose(totals, 1e6, rtol=0.001)
    # Counts written as 6.041 for 6041 would all be below 1,000, with no fraction below 1.
    grouped = not whole and high < 1000 and not ((sample > 0) & (sample < 1)).any()
    looks_logged = high < _LINEAR_FLOOR and not whole
    allowed = {
        "counts": low >= 0 and not (looks_logged or grouped) and (whole or not per_million),
        "tpm": low >= 0 and not (looks_logged and values.shape[1] >= 20) and not (whole and totals.max() > 1.05e6),
        "log": max(high, -low) <= _LOG_CEILING,
        "zscore": low < 0,
    }
    found = f"{'whole numbers' if whole else 'values'} from {low:g} to {high:g}"
    if declared is not None:
        if not allowed[declared]:
            fitting = " or ".join(scale for scale in allowed if allowed[scale])
            message = f"is declared as {declared}, but holds {found}, about {np.median(totals):,.0f} a sample in all."
            raise Unreadable(file, f"{message} That fits {fitting}. Correct `scale`, or `decimal`.")
        return declared
    if allowed["log"] and (low < 0 or looks_logged):
        return "log"
    if low >= 0 and high > _LOG_CEILING and (whole or per_million):
        return "tpm" if per_million else "counts"
    raise Unreadable(file, f"holds {found}, which leaves its scale open. Set `scale` to counts, tpm, log or zscore.")


def _point_out_copies(frame: pd.DataFrame, file: str, findings: Findings) -> None:
    """Copies are sought on a spread of at most 200 patients, and of 5,000 genes."""
    values = frame.to_numpy()
    if values.shape[1] >= 10:
        twins = frame.index[_repeats(values[:, :: values.shape[1] // 5000 + 1], keep=False)]
        if len(twins):
            message = f"{len(twins)} patients have the same values as another."
            findings.warn(file, f"{message} Is one sample listed under two ids?", patients=list(twins))
    genes = np.ascontiguousarray(values[:: len(values) // 200 + 1].T)
    # Genes that are mostly zero can agree by chance.
    telling = (np.diff(np.nan_to_num(genes), axis=1) != 0).sum(axis=1) >= 9
    copies = frame.columns[telling][_repeats(genes[telling], keep="first")]
    if len(copies) > max(2, telling.sum() // 50):
        message = f"{len(copies):,} of {frame.shape[1]:,} genes have the same values as another: {examples(copies)}."
        findings.warn(file, f"{message} The table looks damaged; export it again.")


def _repeats(rows: np.ndarray, keep: str | bool) -> np.ndarray:
    return pd.Index([row.tobytes() for row in rows], dtype=object).duplicated(keep=keep)
