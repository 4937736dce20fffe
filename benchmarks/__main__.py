"""Rewrites docs/benchmarks.md: `python -m benchmarks [NAME...]`.

Each script is one section. Its docstring gives the title and the method, and what it prints gives the figures.
"""

import ast
import os
import platform
import re
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parent
PAGE = FOLDER.parent / "docs/benchmarks.md"
SECTIONS = (
    *("studies", "extraction", "cohort_scaling", "reading", "preprocessing", "cox", "subtypes", "enrichment"),
    *("sampler", "gam", "multiomic_os", "pseudoprogression"),
)
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
OPENING = """# Benchmarks

`make benchmarks` installs the Python peers, times everything below and rewrites this page, in about an hour.
`make benchmarks ONLY="cox gam"` rewrites those scripts' sections alone. It needs Linux, and the public data in
`GLIOMICS_SHARED`. Peers are timed side by side with gliomics, so trust the ratios more than the seconds, which vary by
about 20%.
"""


def described(name: str) -> tuple[str, str]:
    title, _, method = ast.get_docstring(ast.parse((FOLDER / f"{name}.py").read_text(encoding="utf-8"))).partition("\n")
    return f"## {title.removesuffix('.')}", method.strip()


def machine() -> str:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{os.cpu_count()} cores of {processor[1] if processor else platform.machine()}"


def rewrite(page: Path, name: str, figures: str) -> None:
    """Replace one section, and keep the others as they are."""
    sections = {part.partition("\n")[0]: part.strip() for part in re.split(r"\n(?=## )", page.read_text("utf-8"))}
    heading, method = described(name)
    source = f"From `benchmarks/{name}.py`, on {machine()} with Python {platform.python_version()}."
    sections[heading] = f"{heading}\n\n{method}\n\n{figures.strip()}\n\n{source}"
    kept = [sections[heading] for heading, _ in map(described, SECTIONS) if heading in sections]
    page.write_text("\n\n".join([OPENING.strip(), *kept]) + "\n", encoding="utf-8")


def main(names: list[str]) -> None:
    if unknown := set(names) - set(SECTIONS):
        sys.exit(f"There is no benchmark {min(unknown)!r}. Choose from {', '.join(SECTIONS)}.")
    failed = []
    for name in names or reversed(SECTIONS):  # the longest last
        print(f"{name}...", flush=True)
        environment = os.environ | ({} if name == "studies" else ONE_THREAD)
        command = [sys.executable, "-m", f"benchmarks.{name}"]
        done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True)
        if done.returncode:
            failed.append(name)
        else:
            rewrite(PAGE, name, done.stdout)
    sys.exit(f"These failed, and keep their old figures: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main(sys.argv[1:])
