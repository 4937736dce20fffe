"""Dictionary features.

The inner loops of `pseudoprogression`, in CPU time on one thread. The patches are real: FA from one diffusion series,
registered to the SRI24 template at 1 mm. The second table shows how much of each atom's largest coefficient is seen
when patches and slices are skipped; the default is a stride of 2, 4 mm apart. Memory is for learning and coding noisy
copies of that map.
"""

import os
import sys
import tempfile
import time
import tracemalloc
import warnings
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
from sklearn.decomposition import sparse_encode
from sklearn.linear_model import orthogonal_mp, orthogonal_mp_gram
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from gliomics.core.chain import Chain
from gliomics.imaging.dictionary import DictionaryFeatures, SparseCoder
from gliomics.imaging.dictionary.learning import learn_dictionaries
from gliomics.imaging.dictionary.patches import all_patches, random_patches
from gliomics.imaging.diffusion.maps import Preparation, prepare_maps
from gliomics.radiogenomics.gene_choice import IMAGING
from gliomics.studies.pseudoprogression.settings import PseudoprogressionSettings
from gliomics.studies.pseudoprogression.steps import steps
from gliomics.survival.dx_svm.model import COSTS
from gliomics.survival.dx_svm.search import held_out_decisions
from gliomics.validation import cross_validate
from gliomics.validation.labels import cross_validate_labels

IMAGES = Path(os.environ.get("GLIOMICS_SHARED", "../shared")) / "data/images"


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def compare_coders(atoms: np.ndarray, patches: np.ndarray) -> str:
    """Each side includes its Gram matrix. The peer is the fastest of three routines in either precision."""
    peers = {}
    for kind in (np.float32, np.float64):
        D, X = atoms.astype(kind), patches.astype(kind)
        peers |= {
            ("orthogonal_mp_gram", kind): lambda D=D, X=X: orthogonal_mp_gram(D @ D.T, D @ X.T, n_nonzero_coefs=10),
            ("orthogonal_mp", kind): lambda D=D, X=X: orthogonal_mp(D.T, X.T, n_nonzero_coefs=10, precompute=False),
            ("sparse_encode", kind): lambda D=D, X=X: sparse_encode(X, D, algorithm="omp", n_nonzero_coefs=10),
        }
    theirs, name = min((seconds(peer, 1), name) for (name, _), peer in peers.items())
    ours = seconds(lambda: SparseCoder(atoms, 10).encode(patches))
    same = ((SparseCoder(atoms, 10).encode(patches) != 0) == (peers["sparse_encode", np.float64]() != 0)).all(axis=1)
    work = f"OMP, {len(patches):,} patches ({same.mean():.1%} with the same atoms)"
    return f"| {work} | {1e3 * ours:.2f} | {1e3 * theirs:.0f} ({name}) | {theirs / ours:.0f} |"


def compare_svms(patients: int) -> str:
    positive, folds = np.arange(patients) < 0.27 * patients, np.arange(patients) % 10
    kernel = rbf_kernel(np.random.default_rng(0).normal(0.3 * positive[:, None], 1, (patients, 43)), gamma=0.25 / 43)

    def libsvm() -> None:
        for test in (folds == fold for fold in range(10)):
            for cost in COSTS:
                svm = SVC(C=cost, kernel="precomputed", class_weight="balanced")
                svm.fit(kernel[~test][:, ~test], positive[~test]).decision_function(kernel[test][:, ~test])

    ours, theirs = seconds(lambda: held_out_decisions(kernel, positive, folds, COSTS)), seconds(libsvm)
    return f"| 40 SVMs, {patients} patients | {1e3 * ours:.2f} | {1e3 * theirs:.0f} (SVC) | {theirs / ours:.1f} |"


def sampling(volume: np.ndarray, coder: SparseCoder) -> None:
    """How much of each atom's largest coefficient is seen when patches and slices are skipped."""
    print("\n| stride | slices, mm apart | patches | median share of the full maximum |\n" + "| --- " * 4 + "|")
    full = None
    for stride, step in ((1, 1), (1, 4), (2, 2), (2, 4), (2, 8), (4, 4), (4, 8)):
        batches = [(len(batch), coder.largest(batch)[:100]) for batch in all_patches(volume[::step], 13, stride)]
        largest = np.max([own for _, own in batches], axis=0)
        full = largest if full is None else full
        print(f"| {stride} | {step} | {sum(size for size, _ in batches):,} | {np.median(largest / full):.0%} |")


def training_size(volume: np.ndarray, rng: np.random.Generator) -> None:
    print("\n| training patches | error on other slices, % of energy |\n| --- | --- |")
    unseen = random_patches(volume[4::8], 13, 10_000, rng)
    for count in (1000, 4000, 20_000, 60_000):
        learned = learn_dictionaries([random_patches(volume[::8], 13, count, rng)], 100, 10, 10, 10, 0)
        rebuilt = learned.coder(0, 10).encode(unseen) @ np.vstack([learned.specific[0], learned.shared])
        print(f"| {count:,} | {100 * np.square(unseen - rebuilt).sum() / np.square(unseen).sum():.3f} |")


def noisy_copies(volume: np.ndarray, folder: Path, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.Series]:
    """The paper's 84 patients at 164 x 143, and their labels."""
    slices = np.pad(volume[::4, 3:167], ((0, 0), (0, 0), (5, 5)))
    paths = [str(folder / f"{number}.npy") for number in range(84)]
    for path in paths:
        np.save(path, (slices * rng.normal(1, 0.05, slices.shape)).astype(np.float16))
    return pd.DataFrame({"visits": [(path,) for path in paths]}), pd.Series(np.arange(84) < 23).astype(int)


def nested_validation(maps: pd.DataFrame, labels: pd.Series, rng: np.random.Generator) -> None:
    """The score's nested folds and the classifier's folds at default settings, with 20,000 simulated genes."""
    expression = pd.DataFrame(rng.normal(size=(84, 20_000))).add_prefix("gene")
    outcome = pd.DataFrame({"time": rng.exponential(20, 84), "event": 1})
    tables = {"fa": maps, "label": labels.to_frame(), "expression": expression}
    chain = Chain(steps(SimpleNamespace(tables=tables, settings=PseudoprogressionSettings(), seed=0), None))
    start = time.process_time()
    cross_validate(chain, tables, outcome, repeats=1, title="The score")
    cross_validate_labels(chain.leading_to(IMAGING), tables, labels, title="The classifier")
    print(f"Nested validation of 84 patients: {(time.process_time() - start) / 60:.1f} CPU-minutes.")


def memory(maps: pd.DataFrame, labels: pd.Series) -> None:
    for count in (8, 84):
        tracemalloc.start()
        some = maps.sample(count, random_state=0)
        DictionaryFeatures(iterations=1, stride=16).fit(some, labels).transform(some)
        print(f"\nPeak memory with {count} patients: {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB.")
        tracemalloc.stop()


def main() -> None:
    warnings.filterwarnings("ignore", "Orthogonal matching pursuit ended prematurely")
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as name:
        series = {"real": [IMAGES / "dwi_whole_brain/DTI_ALL_20d.nii.gz"]}
        start = time.process_time()
        visit = prepare_maps(series, Preparation(True, IMAGES / "sri24/fa.nii.gz", slice_mm=1), Path(name)).visits.iloc[
            0
        ]
        print(f"Series to template: {time.process_time() - start:.1f} s, correlation {visit['agreement']:.2f}.\n")
        volume = np.load(visit["slices"]).astype(np.float32)
        if sys.argv[1:] == ["nested"]:
            nested_validation(*noisy_copies(volume, Path(name), rng), rng)
            return
        learned = learn_dictionaries([random_patches(volume, 13, 20_000, rng)], 100, 10, 10, 10, 0)
        atoms = np.vstack([learned.specific[0], learned.shared])
        print("| work | gliomics, ms | fastest of scikit-learn, ms | times faster |\n" + "| --- " * 4 + "|")
        for count in (100, 5000):
            print(compare_coders(atoms, random_patches(volume, 13, count, rng)))
        for patients in (84, 600, 1500):
            print(compare_svms(patients))
        sampling(volume, learned.coder(0, 10))
        training_size(volume, rng)
        memory(*noisy_copies(volume, Path(name), rng))


if __name__ == "__main__":
    main()
