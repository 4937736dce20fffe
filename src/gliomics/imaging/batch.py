"""What all work on a cohort's scans shares: paths for workers, a failed patient's reason, and when to stop."""

import logging
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from gliomics.core.errors import InputError
from gliomics.core.scans import ImageSource, Scan

MAX_FAILED = 0.2
NO_SCANS = "No patient has images. Check the paths under `images` and `mask` in cohort.yml."


def absolute_scan(scan: Scan) -> Scan:
    """Workers may have another working directory."""
    images, own = ({name: _absolute(each) for name, each in part.items()} for part in (scan.images, scan.own_masks))
    return Scan(images, _absolute(scan.mask), own, scan.brain and _absolute(scan.brain), scan.labels)


def _absolute(source: ImageSource) -> ImageSource:
    return replace(source, path=source.path.absolute(), drawn_on=source.drawn_on and _absolute(source.drawn_on))


def require_sequences(scan: Scan, sequences: Collection[str]) -> None:
    if missing := [name for name in sequences if name not in scan.images]:
        raise InputError(f"There is no {' or '.join(missing)} image, which other patients have.")


def failure_reason(error: Exception, work: str, path: Path) -> str:
    """For the report. An unexpected error's text may hold paths, so that goes to the log."""
    if isinstance(error, InputError):
        return str(error)
    logging.getLogger(__name__).error("%s failed for %s", work, path, exc_info=error)
    return f"{work} stopped on an unexpected {type(error).__name__}. See the log."


def too_many_failed(failed: int, total: int, max_failed: float = MAX_FAILED) -> bool:
    """All, or more than one and more than the share `max_failed`: the rest would no longer stand for the cohort."""
    return 0 < failed == total or failed > max(1, max_failed * total)


def refuse_many_failures(
    failures: Collection[tuple[str, str]], total: int, what: str = "patients", max_failed: float = MAX_FAILED
) -> None:
    """Each failure is a patient and the reason."""
    if too_many_failed(len(failures), total, max_failed):
        reasons = "\n".join(f"  {patient}: {reason}" for patient, reason in list(failures)[:5])
        raise InputError(
            f"{len(failures)} of {total} {what} failed, too many to go on with the rest (the limit is "
            f"{max_failed:.0%}). The first reasons:\n{reasons}"
        )
