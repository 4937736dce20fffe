"""The table that says which patient each sample or scan belongs to, where their ids differ."""

from pathlib import Path

from gliomics.cohort.cells import fold
from gliomics.cohort.findings import Findings, Unreadable
from gliomics.cohort.ids import Naming, Sample, identify, is_blank
from gliomics.cohort.manifest import Samples
from gliomics.cohort.tables import Table
from gliomics.core.wording import examples


def read_samples(file: Samples | None, folder: Path, findings: Findings) -> Naming:
    """Of a patient's samples that pass `where`, the first by name is the one used."""
    samples: dict[str, Sample] = {}
    if file is None:
        return Naming(samples)
    with findings.attempt():
        table = Table(file, folder, file.sample)
        sample_at, patient_at = table.position(file.sample), table.position(file.patient)
        allowed = {table.position(column): values for column, values in file.where.items()}
        text = table.text([sample_at, patient_at, *allowed])
        for row in text[~is_blank(text[sample_at]) & ~is_blank(text[patient_at])].to_dict("records"):
            label = row[sample_at]
            flaws = [
                f"{table.columns[at]} is not {' or '.join(values)}"
                for at, values in allowed.items()
                if fold(row[at]) not in map(fold, values)
            ]
            sample = Sample(identify(row[patient_at]).patient, label, flaws[0] if flaws else identify(label).flaw)
            if samples.setdefault(label, sample).patient != sample.patient:
                owners = examples([samples[label].patient, sample.patient])
                raise Unreadable(table.name, f"gives sample {label!r} to {owners}. Keep one.", file.sample)
    return Naming(samples)
