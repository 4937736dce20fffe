"""The extraction, as a sentence for a methods section."""

from collections.abc import Iterable

from gliomics.core.wording import listing
from gliomics.imaging.catalogue import SHAPES
from gliomics.imaging.names import feature_names, habitats_used, sequences_used, shape_habitats, shape_names
from gliomics.imaging.settings import Settings, SettingsLike, resolve_settings, setting_for

STANDARDISATION = {
    "brain": "z-scored over the brain",
    "foreground": "z-scored over the brain, or over the head where the skull was present (our reading)",
}


def describe(settings: SettingsLike, sequences: Iterable[str], habitats: Iterable[str], dimensions: int = 3) -> str:
    """What is extracted for a cohort with these sequences and habitats, including any stand-in sequence."""
    settings, sequences, habitats = resolve_settings(settings), list(sequences), list(habitats)
    count = len(feature_names(settings, sequences, habitats, dimensions))
    used = [name.upper() for name in sequences_used(settings, sequences)]
    regions = habitats_used(settings, habitats)
    where = (
        "the whole tumour" if settings["wholeTumour"] else f"the {listing(regions)} region{'s' * (len(regions) > 1)}"
    )
    if settings["largestSlice"]:
        where += " on the axial slice of largest tumour area"
    elif dimensions == 2:
        where += " on a single slice"
    classes = [
        f"{'first-order' if kind == 'firstorder' else kind.upper()} ({len(names)}; {_binning(settings, kind)})"
        for kind, names in settings["featureClass"].items()
        if kind not in SHAPES
    ]
    parts = [f"{listing(classes)} features of {listing(_images(settings))}"] if classes else []
    if shapes := shape_names(settings, 2 if settings["largestSlice"] else dimensions):
        parts.append(f"{len(shapes)} shape features of the {listing(shape_habitats(settings, habitats))} region")
    if settings["ratios"]:
        parts.append("ratios of each scale to the unfiltered image and to the coarsest scale (our reading)")
    sentences = [
        f"We extracted {count:,} radiomic features, as pyradiomics defines them, from {listing(used)} in {where}: "
        f"{'; '.join(parts)}.",
        _preparation(settings),
    ]
    if settings["firstSequenceOnly"] and used[0] != (wanted := settings["sequences"][0].upper()):
        sentences.append(f"The cohort has no {wanted}, so {used[0]} was used in its place.")
    return " ".join(sentences)


def _binning(settings: Settings, kind: str) -> str:
    blocks = [setting_for(settings, image_type, kind) for image_type in settings["imageType"]]
    rules = [f"{each['binCount']} bins" if each["binCount"] else f"bin width {each['binWidth']:g}" for each in blocks]
    return " or ".join(dict.fromkeys(rules))


def _images(settings: Settings) -> list[str]:
    scales = ", ".join(f"{sigma:g}" for sigma in setting_for(settings, "LoG")["sigma"])
    words = {
        "Original": "the unfiltered image",
        "Wavelet": f"its undecimated {setting_for(settings, 'Wavelet')['wavelet']} wavelet bands",
        "LoG": f"its Laplacian of Gaussian at {scales} mm",
    }
    return [words.get(kind, f"its {kind} transform") for kind in settings["imageType"]]


def _preparation(settings: Settings) -> str:
    setting = settings["setting"]
    unscaled = "z-scored over the whole image" if setting["normalize"] else "left at their stored intensities"
    steps = ["reoriented to LPS", STANDARDISATION.get(settings["standardize"], unscaled)]
    if setting["resampledPixelSpacing"] and setting["interpolator"]:
        spacing = " x ".join(f"{mm:g}" if mm else "native" for mm in setting["resampledPixelSpacing"])
        steps.append(f"resampled to {spacing} mm ({setting['interpolator'].removeprefix('sitk')})")
    if setting["resegmentRange"]:
        steps.append(f"resegmented to the {setting['resegmentMode']} range {setting['resegmentRange']}")
    return f"Images were {listing(steps)}." + " Texture was measured within slices." * setting["force2D"]
