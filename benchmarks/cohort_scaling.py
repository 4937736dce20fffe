"""Growing cohorts.

Time and memory of `extract_cohort` in one process. Each simulated patient has two small sequences (30 x 28 x 20
voxels), so that the cost of the bookkeeping shows.
"""

import resource
import tempfile
import time
from pathlib import Path

from gliomics.imaging import extract_cohort
from tests.imaging.phantoms import HABITATS, save_cohort


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        scans = list(save_cohort(folder, 1000).items())
        extract_cohort(dict(scans[:2]), HABITATS)
        print("| patients | CPU ms a patient | from the cache | peak MB |\n| --- | --- | --- | --- |")
        for patients in (100, 300, 1000):
            cells = []
            for expected in (0, patients):
                start = time.process_time()
                found = extract_cohort(dict(scans[:patients]), HABITATS, cache=folder / f"cache{patients}")
                cells.append(f"{(time.process_time() - start) / patients * 1000:.1f}")
                assert found.cached == expected
            megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(f"| {patients:,} | {' | '.join(cells)} | {megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    main()
