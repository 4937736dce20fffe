import numpy as np
import pandas as pd
import pytest

from gliomics.cohort import load_cohort
from gliomics.cohort.findings import Findings
from gliomics.cohort.outcome_copies import without_outcomes

PATIENTS = pd.Index([f"P{number:03}" for number in range(200)])


def simulated(seed=0, patients=200):
    rng = np.random.default_rng(seed)
    columns = {"time": rng.exponential(18, patients), "event": (rng.random(patients) < 0.7).astype(int)}
    return rng, pd.DataFrame(columns, PATIENTS[:patients])


def dropped(table, outcome):
    return set(table) - set(without_outcomes(table.astype(float), {"os": outcome}, Findings()))


def test_copies_are_found_in_classes_and_with_gaps_or_a_slip():
    _, outcome = simulated()
    time, event, number = outcome["time"], outcome["event"], np.arange(200)
    copies = {
        "event with gaps": event.where(number % 3 > 0),
        "event with a slip": event.where(number != 50, 1 - event),
        "months with gaps": time.round().where(number % 2 > 0),
        "years": (time / 12).round(),
        "long": time > 15,
        "long, of the dead": (time > 15).where(event == 1),
        "classes out of order": np.array([2, 0, 1])[np.digitize(time, [10, 15])],
    }
    assert dropped(pd.DataFrame(copies), outcome) == set(copies)


@pytest.mark.parametrize("patients", [1, 12, 20, 40, 200])
def test_noise_and_strong_predictors_are_kept(patients):
    rng, outcome = simulated(patients, patients)
    noise = pd.DataFrame(rng.random((patients, 3000)) < rng.uniform(0, 0.5, 3000), outcome.index)
    grade = pd.Series(np.arange(patients) % 2, outcome.index)
    outcome["time"] /= 8**grade
    assert not dropped(noise.assign(grade=grade, flat=1, empty=np.nan), outcome)


def test_a_column_that_follows_the_ids_or_the_censoring_is_kept():
    rng, outcome = simulated()
    late = pd.DataFrame({"late": np.arange(200) >= 100, "number": np.arange(200)}, PATIENTS)
    assert not dropped(late, outcome.assign(time=(outcome["time"] / 36).round()))
    censored = np.where(late["late"], 12, 100) + rng.random(200)
    death = rng.exponential(400, 200)
    assert not dropped(late, pd.DataFrame({"time": np.minimum(death, censored), "event": death < censored}, PATIENTS))


@pytest.mark.realdata
@pytest.mark.parametrize("name", ["upenn", "tcga_gbm", "tcga_lgg", "tcga_glioma"])
def test_no_real_feature_is_taken_for_a_copy(example_cohort, name):
    assert "copies of os" not in str(load_cohort(example_cohort(name)).doubts)
