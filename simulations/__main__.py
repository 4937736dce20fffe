"""Runs every simulation in this folder, each in its own process, and prints them as one Markdown page."""

import subprocess
import sys
from pathlib import Path

failed = []
for script in sorted(Path(__file__).parent.glob("[!_]*.py")):
    print(f"\n## {script.stem}\n", flush=True)
    if subprocess.run([sys.executable, "-m", f"simulations.{script.stem}"]).returncode:
        failed.append(script.stem)
sys.exit(f"These failed: {', '.join(failed)}" if failed else 0)
