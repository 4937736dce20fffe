"""Reading tables.

CPU seconds to load a simulated table of counts. pandas and Arrow only parse the file. gliomics also checks it, matches
ids and symbols, and normalises it, and is the slower for it.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from gliomics.cohort import load_cohort

SIZES = [(200, 20_000), (2_000, 20_000)]
LARGE = (2_000, 60_000)


def write_cohort(folder: Path, patients: int, genes: int, genes_in_rows: bool) -> Path:
    rng = np.random.default_rng(0)
    names = [f"P{number}" for number in range(patients)], [f"G{number}" for number in range(genes)]
    header, labels = names if genes_in_rows else names[::-1]
    # Each row is another stretch of one long line of counts, which is far quicker than formatting every cell.
    counts = [str(count) for count in rng.negative_binomial(0.5, 0.001, len(header) + len(labels))]
    with (folder / "counts.tsv").open("w") as stream:
        stream.write("\t".join(["id", *header]) + "\n")
        for start, label in enumerate(labels):
            stream.write("\t".join([label, *counts[start : start + len(header)]]) + "\n")
    rows = "genes" if genes_in_rows else "patients"
    (folder / "cohort.yml").write_text(f"expression: {{file: counts.tsv, scale: counts, rows: {rows}}}")
    return folder / "counts.tsv"


def with_gliomics(path: Path) -> object:
    return load_cohort(path.parent).expression


def with_pandas(path: Path) -> object:
    return pd.read_csv(path, sep="\t", index_col=0)


def with_arrow(path: Path) -> object:
    reading = pa.csv.ReadOptions(use_threads=False, block_size=1 << 25)
    return pa.csv.read_csv(path, reading, pa.csv.ParseOptions(delimiter="\t")).to_pandas(use_threads=False)


def seconds(reader, path: Path) -> float:
    start = time.process_time()
    reader(path)
    return time.process_time() - start


def main() -> None:
    print("| patients x genes | genes in | gliomics, checked and normalised (CPU s) | pandas | Arrow |")
    print("| --- | --- | --- | --- | --- |")
    cases = [(size, genes_in_rows) for size in SIZES for genes_in_rows in (True, False)]
    for (patients, genes), genes_in_rows in [*cases, (LARGE, True)]:
        with tempfile.TemporaryDirectory() as folder:
            path = write_cohort(Path(folder), patients, genes, genes_in_rows)
            times = " | ".join(f"{seconds(reader, path):.2f}" for reader in (with_gliomics, with_pandas, with_arrow))
        print(f"| {patients:,} x {genes:,} | {'rows' if genes_in_rows else 'columns'} | {times} |", flush=True)


if __name__ == "__main__":
    main()
