"""Writes the samples that the current model format lacks, from simulated data: `python -m tests.formats.make`.

A sample that exists is never rewritten, since it stands for what users have stored.
"""

import shutil
import tempfile
from pathlib import Path

from gliomics.project.prediction import predict_to_file
from gliomics.studies.model_file import FORMAT
from tests import five_studies
from tests.studies import test_robust_scans as scans
from tests.workspace import Workspace


def keep(output, cohort, name):
    """Beside its cohort, a model and what it predicts there."""
    model = Path(shutil.copy(output / "model.json", cohort.with_name(f"{cohort.name}.{name}.json")))
    predict_to_file(model, cohort, model.with_suffix(".csv"), workers=1)


def main(scratch):
    samples = Path(__file__).parent / f"format_{FORMAT}"
    workspace, training = Workspace(scratch / "workspace"), five_studies.write(scratch / "simulated")
    if not (new := samples / "tables").exists():
        five_studies.write(new, patients=16, seed=1, prefix="NEW", format=1)
    robustness = {"combat": True, "min_icc": 0.75}
    for study, settings in five_studies.SETTINGS.items():
        if not (samples / f"tables.{study}.json").exists():
            workspace.run(study, cohort=training, profile="quick", robustness=robustness, **{study: settings})
            keep(workspace.output("simulated", study), new, study)
    if (samples / "scans").exists():
        return

    training = scans.write(scratch / "simulated_scans")
    workspace.run("habitats", cohort=training, profile="quick", habitats=scans.SETTINGS)
    new = scans.write(samples / "scans", patients=1, ending="nii.gz", clinical=None, endpoints=None, covariates=None)
    for unused in (*new.glob("*.csv"), *new.glob("*_other.*")):
        unused.unlink()
    keep(workspace.output("simulated_scans", "habitats"), new, "habitats")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
