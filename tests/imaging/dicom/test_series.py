import locale
import logging
import shutil
from dataclasses import replace

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from scipy.spatial.transform import Rotation

from gliomics.core.errors import InputError
from gliomics.core.scans import ImageSource
from gliomics.imaging.reading import content_hash, read_volume
from gliomics.imaging.volume import Grid, Volume
from tests.imaging.dicom.writing import IDENTIFIERS, decimals, write_series

OBLIQUE = Rotation.from_euler("xyz", (12, -7, 20), degrees=True).as_matrix()[:, ::-1]
GRID = Grid((9, 12, 10), np.array([4.0, 0.9, 0.7]), np.array([-30.0, 12, 5]), OBLIQUE)
VOLUME = Volume(np.random.default_rng(0).integers(-50, 3000, GRID.shape).astype(np.int16), GRID)


def read(path, **options):
    return read_volume(ImageSource(path, **options))


def assert_same(found, expected):
    assert found.grid.matches(expected.grid)
    np.testing.assert_allclose(found.array, expected.array, rtol=1e-6)


def rewrite(file, **tags):
    dataset = pydicom.dcmread(file)
    dataset.update(tags)
    dataset.save_as(file)


@pytest.mark.parametrize("vendor", ["siemens", "ge", "philips", "philips_enhanced"])
def test_vendors_series_equal_their_published_volumes(shared, vendor):
    folder = shared / "data/images/dicom/vendor_mr" / vendor
    assert_same(read(folder / "001"), read(folder / "001_ground_truth.nii.gz"))


def test_a_real_oblique_brain_equals_simpleitks_reading(shared):
    folder = shared / "data/images/dicom/brain_oblique_toshiba/b0"
    found = read(folder)
    assert found.array.sum(dtype=np.int64) == 215_277_155
    image = sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(folder))
    array, direction = sitk.GetArrayFromImage(image), np.reshape(image.GetDirection(), (3, 3))[:, ::-1]
    grid = Grid(array.shape, np.array(image.GetSpacing()[::-1]), np.array(image.GetOrigin()), direction)
    assert_same(found, Volume(array, grid).in_lps())


def test_order_names_copies_and_other_files_do_not_matter(tmp_path):
    files = write_series(tmp_path / "t1", VOLUME)
    before = content_hash(tmp_path / "t1")
    (tmp_path / "t1/deeper").mkdir()
    files[2] = files[2].rename(tmp_path / "t1/deeper/other.DCM")
    (tmp_path / "t1/notes.txt").write_text("exported on Tuesday")
    (tmp_path / "t1/._junk.dcm").write_bytes(b"\0\5\26\7")
    assert content_hash(tmp_path / "t1") == before
    shutil.copy(files[4], tmp_path / "t1/copy")
    write_series(tmp_path / "t1", VOLUME, number=2, ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"])
    assert_same(read(tmp_path / "t1"), VOLUME)


def test_each_slice_has_its_own_rescaling(tmp_path):
    for index, file in enumerate(write_series(tmp_path, VOLUME)):
        rewrite(file, RescaleSlope=1 + index / 4, RescaleIntercept=-3)
    assert_same(read(tmp_path), VOLUME.holding(VOLUME.array * (1 + np.arange(9) / 4)[:, None, None] - 3))


def test_compressed_slices_give_the_same_volume(tmp_path, request):
    before = locale.setlocale(locale.LC_ALL)  # GDCM's writer resets it, and later tests would read text as ASCII.
    request.addfinalizer(lambda: locale.setlocale(locale.LC_ALL, before))
    files = write_series(tmp_path, VOLUME)
    for file, syntax in zip(files, [pydicom.uid.RLELossless, pydicom.uid.JPEGLSLossless], strict=False):
        dataset = pydicom.dcmread(file)
        dataset.compress(syntax)
        dataset.save_as(file)
    writer = sitk.ImageFileWriter()
    writer.SetImageIO("GDCMImageIO")
    writer.KeepOriginalImageUIDOn()
    writer.Execute(sitk.ReadImage(files[2]), str(tmp_path / "jpeg.dcm"), True, 1)
    assert pydicom.dcmread(tmp_path / "jpeg.dcm").file_meta.TransferSyntaxUID.is_compressed
    writer.SetCompressor("JPEG")
    writer.Execute(sitk.ReadImage(files[3]), str(tmp_path / "lossless.dcm"), True, 1)
    assert pydicom.dcmread(tmp_path / "lossless.dcm").file_meta.TransferSyntaxUID == pydicom.uid.JPEGLosslessSV1
    files[2].unlink()
    files[3].unlink()
    assert_same(read(tmp_path), VOLUME)


def test_several_series_are_listed_without_identifiers_and_one_can_be_picked(tmp_path):
    write_series(tmp_path, VOLUME, 3, "T2 for Quillfeather", EchoTime=90)
    write_series(tmp_path, VOLUME.holding(VOLUME.array + 1), 12, "Ax FLAIR fs")
    with pytest.raises(InputError, match=r"2 series: number 3 \(9 slices of 10x12, TE 90 ms\); number 12") as error:
        read(tmp_path)
    assert not any(value[:8] in str(error.value) for value in IDENTIFIERS.values())
    assert_same(read(tmp_path, series="3"), VOLUME)
    assert_same(read(tmp_path, series="*flair*"), VOLUME.holding(VOLUME.array + 1))
    with pytest.raises(InputError, match="`series: dwi` matches 0"):
        read(tmp_path, series="dwi")


def test_echoes_are_channels_and_need_a_choice(tmp_path):
    series = pydicom.uid.generate_uid()
    late = write_series(tmp_path, VOLUME.holding(VOLUME.array // 2), SeriesInstanceUID=series, EchoTime=100)
    write_series(tmp_path, VOLUME, SeriesInstanceUID=series, EchoTime=15)
    with pytest.raises(InputError, match="holds 2 volumes"):
        read(tmp_path)
    assert_same(read(tmp_path, channel=1), VOLUME.holding(VOLUME.array // 2))
    late[5].unlink()
    with pytest.raises(InputError, match=r"1 image\(s\) at slice 6"):
        read(tmp_path, channel=1)


@pytest.mark.parametrize("index", [1, 4, 7])
def test_a_missing_slice_is_named(tmp_path, index):
    files = write_series(tmp_path, VOLUME)
    read(tmp_path)
    files[index].unlink()
    with pytest.raises(InputError, match=f"slices {index} and {index + 1} of 8 are 8.00 mm apart, and others 4.00"):
        read(tmp_path)


@pytest.mark.parametrize("kept", [150, 400, 600, -20])
def test_a_truncated_end_slice_is_not_dropped(tmp_path, kept):
    file = write_series(tmp_path, VOLUME)[-1]
    file.write_bytes(file.read_bytes()[:kept])
    with pytest.raises(InputError, match=f"{file.name} cannot be read"):
        read(tmp_path)


def test_a_tilted_stack_and_a_folder_without_dicom_are_refused(tmp_path):
    with pytest.raises(InputError, match="holds no DICOM file"):
        read(tmp_path)
    sheared = replace(GRID, direction=GRID.direction + np.outer(GRID.direction[:, 1], [0.2, 0, 0]))
    for index, file in enumerate(write_series(tmp_path, VOLUME)):
        rewrite(file, ImagePositionPatient=decimals(sheared.points(np.array([index, 0, 0]))))
    with pytest.raises(InputError, match="sheared axes"):
        read(tmp_path)


@pytest.mark.filterwarnings("ignore:Invalid value")
def test_a_malformed_tag_is_not_quoted_in_the_log(tmp_path, caplog):
    write_series(tmp_path, VOLUME, SeriesInstanceUID="1.2.MRN8841207")
    caplog.clear()
    logging.getLogger("pydicom").disabled = False
    assert_same(read(tmp_path), VOLUME)
    assert "MRN8841207" not in caplog.text
