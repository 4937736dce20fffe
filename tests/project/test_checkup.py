import pytest
import yaml

from gliomics.project.checkup import check_up
from tests.imaging.phantoms import phantom, save


@pytest.mark.parametrize(("damaged", "stops"), [("A", False), ("AB", True)])
def test_check_stops_where_a_run_would(tmp_path, damaged, stops):
    image, labels = phantom()
    for patient in "ABC":
        save(tmp_path / f"{patient}_flair.nii", image)
        save(tmp_path / f"{patient}_seg.nii", labels)
    for patient in damaged:
        (tmp_path / f"{patient}_flair.nii").write_text("damaged")
    mask = {"file": "{patient}_seg.nii", "habitats": {"edema": 2}}
    manifest = {"preprocessed": True, "images": {"flair": "{patient}_flair.nii"}, "mask": mask}
    (tmp_path / "cohort.yml").write_text(yaml.safe_dump(manifest))
    severities = [problem["severity"] for problem in check_up(tmp_path)["problems"]]
    assert severities == ["error"] * stops + ["warning"] * len(damaged)
