"""Splitting expression by platform.

Radio-iBAG's stage I beside R's mgcv on the iBAG cohort (163 patients, 48 genes), in CPU seconds on one thread. mgcv's
row needs `Rscript` on the path. mgcv is given the principal-component scores; our time includes the PCA.
"""

import os
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pandas as pd

from gliomics.genomics.decomposition import PlatformDecomposition
from tests.genomics.decomposition.ibag import read_ibag

SHARED = Path(os.environ.get("GLIOMICS_SHARED", Path(__file__).parents[2] / "shared"))
MGCV = """
suppressMessages(library(mgcv))
expression <- read.csv("expression.csv", row.names = 1)
scores <- read.csv("scores.csv.gz", row.names = 1)
spent <- system.time(for (gene in names(expression)) {
  data <- scores[startsWith(names(scores), paste0(gene, "_"))]
  terms <- sprintf("s(%s, k = %d)", names(data), min(10, 1 + (nrow(data) - 2) %/% ncol(data)))
  gam(reformulate(terms, "y"), data = cbind(data, y = expression[[gene]]), method = "GCV.Cp")
})
cat(spent[["user.self"]] + spent[["sys.self"]])
"""


def timed(tables, probes):
    start = time.process_time()
    model = PlatformDecomposition(list(tables["expression"]), probes).fit(tables)
    return model, time.process_time() - start


def simulated(patients, genes, probes_each):
    rng, names = np.random.default_rng(0), [f"gene{i}" for i in range(genes)]
    probes = {gene: [f"{gene}_{k}" for k in range(probes_each)] for gene in names}
    values = rng.normal(size=(patients, genes * probes_each))
    expression = np.tanh(values[:, ::probes_each]) + rng.normal(size=(patients, genes))
    platform = pd.DataFrame(values, columns=[probe for own in probes.values() for probe in own])
    return {"expression": pd.DataFrame(expression, columns=names), "mirna": platform}, {"mirna": probes}


def main():
    model, seconds = timed(*read_ibag(SHARED))
    shares = model.shares_.pivot(index="gene", columns="platform", values="share").add_prefix("share_")
    errors = (shares - pd.read_csv(SHARED / "reference/gam/genes.csv", index_col=0)[shares.columns]).abs()
    print("| fit | CPU seconds | difference from mgcv's shares: median, 90%, largest |\n| --- | --- | --- |")
    print(f"| ours | {seconds:.2f} | {', '.join(f'{e:.4f}' for e in np.quantile(errors, [0.5, 0.9, 1]))} |")
    if shutil.which("Rscript"):
        run = subprocess.run(
            ["Rscript", "-"], input=MGCV, cwd=SHARED / "reference/gam", capture_output=True, text=True, check=True
        )
        print(f"| mgcv | {float(run.stdout):.2f} | |")
    print(
        f"| ours, simulated: 1,000 patients, 200 genes, 20 probes each | {timed(*simulated(1000, 200, 20))[1]:.2f} | |"
    )


if __name__ == "__main__":
    main()
