import numpy as np
import pandas as pd
import pytest

from gliomics.studies.analyses.verdicts import on_gains, on_reversed_score
from gliomics.survival import CoxModel
from gliomics.validation import cross_validate


@pytest.mark.parametrize(("own_effect", "reversed_there"), [(-0.8, True), (0.8, False)])
def test_a_score_that_adds_by_a_negative_weight_is_pointed_out(own_effect, reversed_there):
    """The feature follows age, so alone it is a bad sign either way."""
    rng = np.random.default_rng(0)
    age, own = rng.normal(size=(2, 400))
    patients = pd.Index([f"P{number}" for number in range(400)])
    outcome = pd.DataFrame({"time": 20 * rng.exponential(np.exp(-1.5 * age - own_effect * own)), "event": 1}, patients)
    features, clinical = pd.DataFrame({"x": 2 * age + own}, patients), pd.DataFrame({"age": age}, patients)
    held_out = cross_validate(CoxModel(), features, outcome, baselines={"clinical": clinical}, repeats=1)
    assert held_out.accuracy.estimate().low > 0.5
    assert on_gains(held_out.accuracy, ["age"])[0].startswith("It adds to")
    assert len(on_reversed_score(held_out.folds[0].model, held_out.accuracy)) == reversed_there
