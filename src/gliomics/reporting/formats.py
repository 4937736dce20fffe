"""Numbers as a reader expects them."""

import math
from numbers import Integral, Real

import pandas as pd

from gliomics.core.wording import count as count
from gliomics.core.wording import listing as listing

ABSENT = "\N{EN DASH}"


def number(value: float, digits: int = 2, signed: bool = False) -> str:
    if not math.isfinite(value):
        return ABSENT
    return f"{value:{'+' if signed else ''}z.{digits}f}".replace("-", "\N{MINUS SIGN}")


def with_interval(value: float, low: float, high: float, digits: int = 2, signed: bool = False) -> str:
    """Such as "0.62 (0.58 to 0.66)"."""
    if math.isnan(low) and math.isnan(high):
        return number(value, digits, signed)
    return "{} ({} to {})".format(*(number(x, digits, signed) for x in (value, low, high)))


def intervals(table: pd.DataFrame, column: str = "estimate", digits: int = 2, signed: bool = False) -> pd.Series:
    """`with_interval` for each row of a table that has `low` and `high`."""
    rows = table[[column, "low", "high"]].to_numpy(dtype=float)
    return pd.Series(
        [with_interval(value, low, high, digits, signed) for value, low, high in rows], table.index, dtype=object
    )


def spread(values: pd.Series) -> pd.DataFrame:
    """The last index level as columns, in order of appearance. pandas' `unstack(sort=False)` can mislabel values."""
    return values.unstack().reindex(index=values.index.droplevel(-1).unique(), columns=values.index.unique(-1))


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else number(p, 3 if p < 0.1 else 2)


def p_and_fdr(table: pd.DataFrame) -> dict[str, pd.Series]:
    """The columns `p` and `fdr`, as a page shows them."""
    return {"p": table["p"].map(p_value), "FDR": table["fdr"].map(p_value)}


def p_statement(p: float) -> str:
    return f"p {p_value(p)}" if p < 0.001 else f"p = {p_value(p)}"


def cell(value: object) -> str:
    """Any table cell: counts in full, other numbers to three significant digits."""
    if pd.isna(value) is True:
        return ABSENT
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{value:,}"
    if isinstance(value, Real):
        return (f"{value:,.0f}" if abs(float(value)) >= 1000 else f"{value:.3g}").replace("-", "\N{MINUS SIGN}")
    return str(value)
