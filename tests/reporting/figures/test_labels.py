import numpy as np
import pandas as pd
import pytest

from gliomics.reporting.figures.bars import forests_figure
from gliomics.reporting.figures.estimates import forest_figure
from gliomics.reporting.figures.style import wrapped

RATIOS = pd.DataFrame({"estimate": [2, 12, 0.001], "low": [1, 0.5, 0], "high": [4, 3000, 0.5]}, ["a", "b", "c"])


@pytest.mark.parametrize(
    "draw", [lambda: forest_figure.__wrapped__(RATIOS, "HR"), lambda: forests_figure.__wrapped__({"model": RATIOS})]
)
def test_an_interval_past_the_axis_ends_in_an_arrow_and_no_estimate_is_moved(draw):
    marked = {
        line.get_marker(): np.flatnonzero(np.isfinite(line.get_xdata())).tolist() for line in draw().axes[0].lines
    }
    assert (marked["s"], marked[">"], marked["<"]) == ([0, 1], [1], [2])


@pytest.mark.parametrize(
    ("label", "lines"),
    [
        ("the cohort demo_external", ["the cohort", "demo_external"]),
        ("t1_edema_original_glcm_Idm", ["t1_edema_original_", "glcm_Idm"]),
        ("demo_external", ["demo_external"]),
    ],
)
def test_a_long_label_breaks_at_a_space_before_an_underscore(label, lines):
    assert wrapped(label, 20).splitlines() == lines
