"""Finds each patient's images on disk, from the manifest's path patterns."""

import glob
import itertools
import re
from collections import defaultdict
from collections.abc import Set
from dataclasses import replace
from pathlib import Path

import pandas as pd

from gliomics.cohort.findings import Findings, Unreadable
from gliomics.cohort.ids import Naming, choose_samples
from gliomics.cohort.manifest import Image, Manifest
from gliomics.core.scans import ImageSource, Scan
from gliomics.core.wording import count, examples

_TOKEN = re.compile(r"\{patient\}|\*\*/|\*|\?|\[!?[^\]/]+\]|.")


def find_scans(
    manifest: Manifest, folder: Path, naming: Naming, findings: Findings, barred: Set[str] = frozenset()
) -> dict[str, Scan]:
    """The patients who have a mask and every sequence. No image is opened, and the `barred` may lack files."""
    if not manifest.mask:
        return {}
    names = ["mask"] if len(manifest.mask) == 1 else [f"mask of {next(iter(mask.habitats))}" for mask in manifest.mask]
    roles: list[tuple[str, Image]] = [*manifest.images.items(), *zip(names, manifest.mask, strict=True)]
    roles += [("brain", manifest.brain)] if manifest.brain else []
    matches = [matching_paths(image, folder) for _, image in roles]
    sequences = len(manifest.images)
    masks = {path for found in matches[sequences:] for paths in found.values() for path in paths if not path.is_dir()}
    # `{patient}.nii` beside `{patient}_seg.nii` also matches the masks.
    for found in matches[:sequences]:
        for label in list(found):
            found[label] = [path for path in found[label] if path not in masks]
            if not found[label]:
                del found[label]
    _leave_to_narrower_patterns(matches)
    labels = pd.Series(sorted({label for found in matches for label in found}), dtype=object)
    patients = choose_samples(labels, naming, "imaging", findings)
    patient_of = dict(zip(labels[patients.index], patients, strict=True))
    sources: list[dict[str, ImageSource]] = []
    for (role, image), found in zip(roles, matches, strict=True):
        with findings.attempt():
            sources.append(_sources(role, image, found, patient_of))
    if len(sources) < len(roles):
        return {}
    # One DICOM folder may hold both a series and its segmentation, and one file the habitats of several sequences.
    _refuse_shared_files(list(manifest.images), sources[:sequences], findings)
    scans = {}
    for patient in sorted(set(patients)):
        if absent := [role for (role, _), found in zip(roles, sources, strict=True) if patient not in found]:
            findings.exclude([patient], "imaging", f"no file for {', '.join(absent)}")
        else:
            scans[patient] = _scan(manifest, [found[patient] for found in sources])
    if incomplete := sorted(set(patients) - set(scans) - barred):
        held = "; ".join(f"{role} {len(found)}" for (role, _), found in zip(roles, sources, strict=True))
        message = f"a file is missing for {count(len(incomplete), 'patient')}. Files found: {held}."
        # Cohorts often lack a sequence or a mask for some patients. Where most do, a wrong pattern is likelier.
        if len(incomplete) > len(scans.keys() - barred):
            remedy = f"Check the patterns for {examples(incomplete)}. If the files do not exist, use `exclude`."
            findings.error("images", f"{message} {remedy}", patient=incomplete[0])
        else:
            findings.warn("images", f"{message} Those patients are left out.", patients=incomplete)
    return scans


def _scan(manifest: Manifest, sources: list[ImageSource]) -> Scan:
    """`sources` are the sequences, the masks and perhaps the brain, in the manifest's order."""
    images = dict(zip(manifest.images, sources, strict=False))
    entries = filter(None, [*manifest.mask, manifest.brain])
    first, *drawn = (
        replace(source, drawn_on=images.get(entry.drawn_on or ""))
        for entry, source in zip(entries, sources[len(images) :], strict=True)
    )
    own = {name: source for mask, source in zip(manifest.mask[1:], drawn, strict=False) for name in mask.habitats}
    return Scan(images, first, own, drawn[-1] if manifest.brain else None)


def _leave_to_narrower_patterns(matches: list[dict[str, list[Path]]]) -> None:
    """`*_T1w.nii` also matches `*_ce-gd_T1w.nii`. A file that is one pattern's only match is no rival in another's."""
    taken = {paths[0] for found in matches for paths in found.values() if len(paths) == 1}
    for found in matches:
        for label, paths in found.items():
            found[label] = [path for path in paths if path not in taken] or paths


def _refuse_shared_files(roles: list[str], sources: list[dict[str, ImageSource]], findings: Findings) -> None:
    for (first, ours), (second, theirs) in itertools.combinations(zip(roles, sources, strict=True), 2):
        if shared := sorted(patient for patient in ours if ours[patient] == theirs.get(patient)):
            message = f"{first} and {second} match the same file for {examples(shared)}. Narrow the patterns."
            findings.error("images", message, patient=shared[0])


def _sources(role: str, image: Image, found: dict[str, list[Path]], ids: dict[str, str]) -> dict[str, ImageSource]:
    if not found:
        raise Unreadable(image.label, f"no file matches this pattern for {role}. It is relative to cohort.yml.")
    paths: dict[str, list[Path]] = defaultdict(list)
    for label in found.keys() & ids.keys():
        paths[ids[label]] += found[label]
    if several := sorted(patient for patient, files in paths.items() if len(files) > 1):
        names = examples("/".join(path.parts[-2:]) for path in paths[several[0]])
        message = f"matches several files for {examples(several)}, such as {names}. Narrow it to the baseline {role}."
        raise Unreadable(image.label, message, None, several[0])
    return {
        patient: ImageSource(files[0], image.channel, image.spacing, image.series) for patient, files in paths.items()
    }


def matching_paths(image: Image, folder: Path) -> dict[str, list[Path]]:
    """The paths for each value of {patient}, which takes the longest text that lets the whole pattern match."""
    regex = ""
    for token in _TOKEN.findall(image.posix):
        if token == "{patient}":
            regex += "(?P=patient)" if "(?P<patient>" in regex else "(?P<patient>[^/]+)"
        elif token[0] == "[" and len(token) > 1:
            regex += "[" + re.sub("^!", "^", token[1:].replace("[", r"\[").replace("^", r"\^"))
        else:
            regex += {"**/": "(?:.*/)?", "*": "[^/]*", "?": "[^/]"}.get(token, re.escape(token))
    found = defaultdict(list)
    # Unlike Path.glob, this takes absolute patterns and passes over hidden files.
    for path in sorted(glob.glob(image.posix.replace("{patient}", "?*"), root_dir=folder, recursive=True)):  # noqa: PTH207
        if match := re.fullmatch(regex, path.replace("\\", "/")):
            found[match["patient"]].append(folder / path)
    return found
