"""Finds each patient's diffusion scans. Every file that matches the pattern is a visit."""

from collections import defaultdict
from pathlib import Path

from gliomics.cohort.findings import Findings, Unreadable
from gliomics.cohort.ids import Naming
from gliomics.cohort.manifest import Manifest
from gliomics.cohort.scans import matching_paths
from gliomics.core.wording import count


def find_visits(manifest: Manifest, folder: Path, naming: Naming, findings: Findings) -> dict[str, list[Path]]:
    """Follow-up scans count too, unlike those under `images`. No image is opened."""
    if (diffusion := manifest.diffusion) is None:
        return {}
    template = None if diffusion.template is None else diffusion.template.path(folder)
    visits = defaultdict(list)
    with findings.attempt():
        for label, paths in matching_paths(diffusion.pattern, folder).items():
            for path in paths:
                # A pattern that ends in * also matches the files that come with a scan.
                if path != template and path.suffix.lower() not in (".bval", ".bvec", ".json"):
                    visits[naming(label).patient].append(path)
        if not visits:
            raise Unreadable(diffusion.pattern.label, "no file matches this pattern. It is relative to cohort.yml.")
        scans = count(sum(map(len, visits.values())), "diffusion scan")
        findings.note(diffusion.pattern.label, f"{scans} of {count(len(visits), 'patient')}.")
    return {patient: sorted(visits[patient]) for patient in sorted(visits)}
