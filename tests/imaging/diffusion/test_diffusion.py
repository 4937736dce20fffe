import shutil
from dataclasses import replace

import nibabel
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from gliomics.core.errors import InputError
from gliomics.core.scans import ImageSource
from gliomics.imaging.alignment import resample
from gliomics.imaging.diffusion.maps import Preparation, prepare_maps, read_fa, to_template
from gliomics.imaging.diffusion.series import read_series
from gliomics.imaging.diffusion.tensor import brain_mask, corrected, fractional_anisotropy, volume_transforms
from gliomics.imaging.reading import read_volume
from gliomics.imaging.volume import Volume

SERIES = "data/images/dwi_whole_brain/DTI_ALL_20d.nii.gz"
TEMPLATE = "data/images/sri24/fa.nii.gz"
TENSOR = np.diag([1.7e-3, 0.3e-3, 0.3e-3])


def motion(degrees, shift, shear=0.0):
    transform = np.eye(4)
    transform[:3, :3] = Rotation.from_euler("xyz", degrees, degrees=True).as_matrix()
    transform[1, :2] += shear
    transform[:3, 3] = shift
    return transform


def moved(volume, transform):
    return resample(volume, volume.grid, np.linalg.inv(transform), order=3).array


def write_phantom(folder, b_values=(0, *[1000] * 12), flip=False):
    """A ball of one known tensor."""
    vectors = np.random.default_rng(0).normal(size=(len(b_values), 3))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    ball = np.linalg.norm(np.indices((20, 20, 20)) - 9.5, axis=0) < 7
    signal = 1000 * np.exp(-np.array(b_values) * np.einsum("ni,ij,nj->n", vectors, TENSOR, vectors))
    affine = np.diag([-3.0 if flip else 3.0, 3, 3, 1])
    nibabel.save(nibabel.Nifti1Image(ball[..., None] * signal + 1, affine), folder / "scan.nii.gz")
    np.savetxt(folder / "scan.bval", [b_values])
    np.savetxt(folder / "scan.bvec", vectors.T)
    return folder / "scan.nii.gz"


@pytest.mark.parametrize("b_values", [(0, *[1000] * 12), (5, *[1000] * 8, 0, *[3000] * 6)])
def test_fa_of_a_known_tensor(tmp_path, b_values):
    series = read_series(write_phantom(tmp_path, b_values))
    sizes = np.diag(TENSOR)
    expected = np.sqrt(1.5) * np.linalg.norm(sizes - sizes.mean()) / np.linalg.norm(sizes)
    fa = fractional_anisotropy(series).array
    assert series.b_values.max() == 1000
    assert fa[10, 10, 10] == pytest.approx(expected, abs=0.005)
    assert fa[0, 0, 0] == 0


def test_vectors_mean_the_same_whichever_way_the_image_is_stored(tmp_path):
    first, second = (read_series(write_phantom(tmp_path, flip=flip)).vectors for flip in (False, True))
    np.testing.assert_allclose(first, second)


def test_a_turned_head_gets_its_own_vectors_back(tmp_path):
    series, turn = read_series(write_phantom(tmp_path)), motion([0, 0, 30], [0, 0, 0])
    rotation, vector = turn[:3, :3], series.vectors[3]
    in_head = corrected(series, [turn] * 13).vectors[3]
    assert in_head @ TENSOR @ in_head == pytest.approx(vector @ rotation @ TENSOR @ rotation.T @ vector)


@pytest.mark.parametrize(
    ("ending", "text", "message"),
    [
        ("bval", None, r"needs scan\.bval beside it"),
        ("bval", "0 1000 1000", r"13 volume\(s\), but 3 b-values"),
        ("bval", "0,1000", "rows of numbers"),
        ("bval", "1000 " * 13, "0 unweighted"),
        ("bval", "0 " + "1 " * 12, "s/mm2"),
        ("bvec", "1 0 0\n" * 13, "six independent directions"),
    ],
)
def test_bad_gradients_are_named(tmp_path, ending, text, message):
    path = write_phantom(tmp_path)
    (tmp_path / f"scan.{ending}").unlink()
    if text:
        (tmp_path / f"scan.{ending}").write_text(text)
    with pytest.raises(InputError, match=message):
        read_series(path)


def write_map(path, scale=1.0, mm=2.0, seed=0):
    values = np.random.default_rng(seed).uniform(0, 0.9, (20, 20, 8)).astype(np.float32)
    values[0] = np.nan
    nibabel.save(nibabel.Nifti1Image(values * scale, np.diag([mm, mm, 2, 1])), path)
    return path


def test_a_scaled_map_needs_its_scale(tmp_path):
    plain, scaled = write_map(tmp_path / "a.nii"), write_map(tmp_path / "b.nii", scale=1000)
    expected = read_fa(plain, Preparation()).array
    np.testing.assert_allclose(read_fa(scaled, Preparation(scale=1000)).array, expected, rtol=1e-6)
    for path, scale in ((scaled, 1), (plain, 1000)):
        with pytest.raises(InputError, match="set `scale`"):
            read_fa(path, Preparation(scale=scale))


def test_a_bad_visit_costs_only_itself_and_the_rest_are_cached(tmp_path):
    files = {f"P{k}": [write_map(tmp_path / f"{k}.nii", seed=k)] for k in range(10)}
    (tmp_path / "cut.nii").write_bytes((tmp_path / "0.nii").read_bytes()[:900])
    files["P0"].append(tmp_path / "cut.nii")
    files["P1"] = [write_map(tmp_path / "coarse.nii", mm=3)]
    maps = prepare_maps(files, Preparation(), tmp_path / "cache")
    assert list(maps.visits.query("failure != ''")["file"]) == ["cut.nii", "coarse.nii"]
    assert list(maps.table.index) == [patient for patient in files if patient != "P1"]
    assert np.load(maps.table.loc["P0", "visits"][0]).shape == (4, 20, 20)
    written = {path: path.stat().st_ino for path in (tmp_path / "cache").rglob("*.npy")}
    prepare_maps(files, Preparation(), tmp_path / "cache")
    assert written == {path: path.stat().st_ino for path in (tmp_path / "cache").rglob("*.npy")}
    with pytest.raises(InputError, match="11 of 11 diffusion scans failed"):
        prepare_maps(files, Preparation(scale=1000), tmp_path / "cache")


def test_an_unexpected_error_costs_one_visit(tmp_path, monkeypatch):
    def read_or_fail(path, preparation):
        if path.name == "1.nii":
            raise np.linalg.LinAlgError(path)
        return read_fa(path, preparation)

    monkeypatch.setattr("gliomics.imaging.diffusion.maps.read_fa", read_or_fail)
    files = {f"P{k}": [write_map(tmp_path / f"{k}.nii", seed=k)] for k in range(3)}
    maps = prepare_maps(files, Preparation(), tmp_path / "cache")
    assert list(maps.table.index) == ["P0", "P2"] and "LinAlgError" in maps.visits.at[1, "failure"]


def test_one_scan_under_two_ids_is_left_out(tmp_path):
    files = {f"P{k}": [write_map(tmp_path / f"{k}.nii", seed=min(k, 10))] for k in range(12)}
    assert set(files) - set(prepare_maps(files, Preparation(), tmp_path / "cache").table.index) == {"P10", "P11"}


@pytest.fixture(scope="module")
def real(shared):
    series = read_series(shared / SERIES)
    return series, volume_transforms(series)


def test_planted_motion_and_eddy_currents_are_undone_in_a_real_series(real):
    series, found = real
    points = series.grid.points(np.argwhere(brain_mask(series)))
    points = np.c_[points, np.ones(len(points))]
    planted = {
        0: motion([2, 1, -2], [1, 2, -1]),
        4: motion([3, -2, 4], [2, -3, 1], 0.03),
        9: motion([0, 0, 0], [0, 3, 0], -0.04),
    }
    volumes = series.volumes.copy()
    for number, transform in planted.items():
        volumes[number] = moved(Volume(volumes[number], series.grid), transform)
    again = volume_transforms(replace(series, volumes=volumes))
    for number in range(1, 13):
        # The series shows no movement to the eye, so no correction should reach half a voxel.
        assert np.linalg.norm(points @ found[number].T - points, axis=1).mean() < 1.5
        expected = planted.get(number, np.eye(4)) @ found[number]
        assert np.linalg.norm(points @ (again[number] @ planted[0] - expected).T, axis=1).mean() < 0.75


def test_a_real_series_reaches_the_template(shared, tmp_path):
    for file in (shared / SERIES).parent.iterdir():
        shutil.copyfile(file, tmp_path / file.name)
    maps = prepare_maps({"A": [tmp_path / "DTI_ALL_20d.nii.gz"]}, Preparation(True, shared / TEMPLATE), tmp_path)
    slices = np.load(maps.table.loc["A", "visits"][0]).astype(float)
    assert maps.visits.loc[0, "agreement"] > 0.65
    assert slices.shape == (34, 171, 133)
    assert 0.1 < np.median(slices[slices > 0]) < 0.3
    assert 0.6 < np.quantile(slices[slices > 0], 0.999) <= 1


def test_a_planted_affine_is_undone_and_noise_is_refused(shared):
    full = read_volume(ImageSource(shared / TEMPLATE))
    coarse = replace(full.grid, shape=full.array[::3, ::3, ::3].shape, spacing=full.grid.spacing * 3)
    template = resample(full, coarse, np.eye(4))
    centre = coarse.points(np.array(coarse.shape) / 2)
    transform = motion([12, -6, 10], [0, 0, 0], shear=0.06)
    transform[:3, 3] = centre - transform[:3, :3] @ centre + [8, -10, 6]
    fa = resample(full, coarse, transform)
    assert to_template(fa, template)[1] > 0.95
    with pytest.raises(InputError, match=r"correlates only|overlap too little"):
        to_template(fa.holding(np.random.default_rng(0).random(coarse.shape)), template)
