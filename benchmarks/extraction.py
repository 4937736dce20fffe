"""Feature extraction.

CPU seconds on one thread from files to a row, each extractor in a process of its own. The first three rows are BraTS
patients, with four sequences, the unfiltered image and 8 wavelet bands, six classes at 32 bins, and shape. pyradiomics
runs with `preCrop`, or for the presets as `engine: pyradiomics`, which has our reading and cropping. pictologics
follows IBSI's conventions, and its families hold a few more features; it needs Python 3.12, named in
`PICTOLOGICS_PYTHON`. Each figure is the best of five runs; pyradiomics' is of one or two, with its import in the
single runs.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

IMAGES = Path(os.environ.get("GLIOMICS_SHARED", "../shared")) / "data/images"
HABITATS = {"necrosis": [1], "edema": [2], "enhancing": [4]}
CLASSES = {kind: [] for kind in ("shape", "firstorder", "glcm", "glrlm", "glszm", "gldm", "ngtdm")}
FULL = {"setting": {"binCount": 32}, "imageType": {"Original": {}, "Wavelet": {}}, "featureClass": CLASSES}
LOG = FULL | {"imageType": {"LoG": {"sigma": [1.0, 3.0]}}}
ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS", "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS"], "1"
)


def brats(case, sequences=("t1", "t1ce", "t2", "flair")):
    stem = IMAGES / "brats_tcga" / case / case
    return {name: f"{stem}_{name}.nii.gz" for name in sequences}, f"{stem}_seg.nii.gz"


def picture():
    stem = IMAGES / "lgg_slices/TCGA_CS_4941_19960909/TCGA_CS_4941_19960909_14"
    return {"flair": f"{stem}.tif"}, f"{stem}_mask.tif"


TYPICAL = brats("Brats18_TCIA01_378_1")
# Images and mask, habitats, settings, and whether pictologics can do the same work.
WORK = {
    "125 mL tumour, 10,086 features": (*TYPICAL, HABITATS, FULL, True),
    "232 mL tumour": (*brats("Brats18_TCIA13_623_1"), HABITATS, FULL, True),
    "0.4 mL core only": (*brats("Brats18_TCIA01_425_1"), {"necrosis": [1]}, FULL, True),
    "LoG at 1 and 3 mm, one sequence": (*brats("Brats18_TCIA01_378_1", ["t2"]), {"edema": [2]}, LOG, False),
    "2D slice with wavelets": (*picture(), {"tumour": [255]}, FULL, False),
    **{f"preset {name}": (*TYPICAL, HABITATS, name, False) for name in ("habitats", "lgg_pfs", "radio_ibag")},
}


def ours(images, mask, habitats, settings, engine="numba"):
    from gliomics.core.scans import ImageSource
    from gliomics.imaging import extract_features

    sources = {name: ImageSource(Path(path), 1 if path.endswith(".tif") else None) for name, path in images.items()}
    return extract_features(sources, mask, habitats, settings, engine).to_dict()


def pyradiomics(images, mask, habitats, settings, pre_crop=True):
    """pyradiomics itself, with each file read once. It has no presets, so those go through `engine: pyradiomics`."""
    if isinstance(settings, str):
        return ours(images, mask, habitats, settings, "pyradiomics")
    import SimpleITK as sitk
    from radiomics.featureextractor import RadiomicsFeatureExtractor

    found, labels = {}, sitk.ReadImage(mask)
    for sequence, path in images.items():
        classes = {kind: [] for kind in CLASSES if kind != "shape" or not found}
        setting = settings["setting"] | {"preCrop": pre_crop, "additionalInfo": False}
        extractor = RadiomicsFeatureExtractor(settings | {"setting": setting, "featureClass": classes})
        image = sitk.ReadImage(path)
        image = sitk.VectorIndexSelectionCast(image, 1) if path.endswith(".tif") else image
        for habitat, (label,) in habitats.items():
            for name, value in extractor.execute(image, labels, label).items():
                found[f"{habitat}_{name}" if "_shape_" in name else f"{sequence}_{habitat}_{name}"] = float(value)
    return found


def pictologics(images, mask, habitats, settings):
    os.environ["PICTOLOGICS_DISABLE_WARMUP"] = "1"  # It would compile kernels that this work never calls.
    import pictologics

    families = ["intensity", "glcm", "glrlm", "glszm", "ngtdm", "ngldm"]
    steps = [
        {"step": "discretise", "params": {"method": "FBN", "n_bins": 32}},
        {"step": "extract_features", "params": {"families": families}},
    ]
    pipeline = pictologics.RadiomicsPipeline(load_standard=False).add_config("original", steps)
    for band in map("".join, product("LH", repeat=3)):
        wavelet = {"type": "wavelet", "wavelet": "coif1", "decomposition": band, "boundary": "periodic"}
        pipeline.add_config(band, [{"step": "filter", "params": wavelet}, *steps])
    intensities = pipeline.list_configs()
    pipeline.add_config("shape", [{"step": "extract_features", "params": {"families": ["morphology"]}}])
    found, labels = {}, pictologics.load_image(mask, stored_type=True)
    for sequence, path in images.items():
        wanted = intensities if found else [*intensities, "shape"]
        regions = pipeline.run_rois(path, labels, {name: label for name, (label,) in habitats.items()}, None, wanted)
        found |= {(sequence, name, kind): row for name, rows in regions.items() for kind, row in rows.items()}
    assert all(row.notna().mean() > 0.8 for row in found.values()), "pictologics reports a failure as NaN"
    return found


def reading(images, mask, *_):
    from gliomics.core.scans import ImageSource
    from gliomics.imaging.reading import read_volume

    for path in (*images.values(), mask):
        read_volume(ImageSource(Path(path), 0))


def worker(extractor, title, runs):
    seconds = []
    for _ in range(int(runs)):
        start = time.process_time()
        globals()[extractor](*WORK[title][:4])
        seconds.append(time.process_time() - start)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(json.dumps({"best": min(seconds), "process": time.process_time(), "megabytes": megabytes}))


def timed(extractor, title, runs, python=sys.executable, **environment):
    command = [python, "-m", "benchmarks.extraction", "worker", extractor, title, str(runs)]
    done = subprocess.run(command, env=os.environ | ONE_THREAD | environment, capture_output=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def speed(*only):
    peer = os.environ.get("PICTOLOGICS_PYTHON")
    print("| work | ours, s | peak MB | reading every file | pictologics 0.9 | pyradiomics 3.0.1, `preCrop` |")
    print("| --- " * 6 + "|")
    for title in only or WORK:
        own = timed("ours", title, 5)
        others = [timed("pictologics", title, 5, peer) if peer and WORK[title][4] else None]
        others.append(timed("pyradiomics", title, 1 if WORK[title][4] else 2))
        cells = [f"{other['best']:.3g} ({other['best'] / own['best']:.1f}x)" if other else "" for other in others]
        read = timed("reading", title, 3)["best"]
        print(
            f"| {title} | {own['best']:.2g} | {own['megabytes']:.0f} | {read:.2g} | {' | '.join(cells)} |", flush=True
        )


def start():
    print("\n| a new process, with imports and one patient | s | peak MB |\n| --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for label in ("first ever, compiling", "later"):
            found = timed("ours", next(iter(WORK)), 1, NUMBA_CACHE_DIR=folder)
            print(f"| {label} | {found['process']:.1f} | {found['megabytes']:.0f} |", flush=True)


def parity(*only):
    """Every feature of every BraTS case, against pyradiomics on the uncropped images."""
    settings = FULL | {"imageType": FULL["imageType"] | {"LoG": {"sigma": [2.0]}}}
    print("| case | features | largest relative difference |\n| --- | --- | --- |")
    for case in only or sorted(path.name for path in IMAGES.glob("brats_tcga/Brats*")):
        found, expected = ours(*brats(case), HABITATS, settings), pyradiomics(*brats(case), HABITATS, settings, False)
        assert found.keys() == expected.keys()
        worst = max(abs(found[name] - value) / (abs(value) or 1) for name, value in expected.items())
        print(f"| {case} | {len(found):,} | {worst:.1e} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:]:
        {"speed": speed, "parity": parity, "worker": worker}[sys.argv[1]](*sys.argv[2:])
    else:
        speed()
        start()
