"""Stage I's section: how much of each gene's expression each platform explains."""

import pandas as pd

from gliomics.genomics.decomposition.names import OTHER
from gliomics.reporting.figures.radio_ibag import gam_against_linear_figure, platform_shares_figure
from gliomics.reporting.formats import count, listing
from gliomics.reporting.panels import FigurePanel, Findings, Panel, TablePanel
from gliomics.studies.radio_ibag.inputs import platform_names
from gliomics.studies.radio_ibag.steps import GENE_PARTS
from gliomics.studies.radio_ibag.wording import platform_name, platform_order
from gliomics.studies.study import Analysis, Context

MOST_GENES_DRAWN = 60
# The usual margin for one fit to count as better than another.
AIC_MARGIN = 2


def describe_stage_one(context: Context) -> Findings:
    model = context.model[GENE_PARTS]
    genes, skipped, shares = len(model.expression_), pd.Series(model.skipped_, dtype=object), model.shares_
    files: dict[str, pd.DataFrame | str] = {"skipped_genes.csv": skipped.rename_axis("gene").to_frame("reason")}
    cautions = _gaps(context)
    numbers = {"genes": genes, "skipped_genes": len(skipped), "parts": len(model.parts_)}
    if model.comparison_.empty:
        return Findings(
            not_run="No upstream platform, such as copy number or miRNA, measures these genes. Stage II takes each "
            "gene's whole expression, as other expression. Add `platforms` to cohort.yml.",
            cautions=cautions,
            methods=f"The expression of {count(genes, 'gene')} was standardised, and not split by platform.",
            numbers={"stage_one": numbers},
            files=files,
        )
    comparison, platforms = model.comparison_, listing(map(platform_name, model.probes))
    curved = int((comparison["aic_gam"] < comparison["aic_linear"] - AIC_MARGIN).sum())
    patients = count(int(comparison["patients"].max()), "patient")
    kept = shares[shares["kept"] & (shares["platform"] != OTHER)]
    if doubtful := int((kept["share"] < 2 * kept["chance_share"]).sum()):
        cautions.append(
            f"In stage I, {doubtful} of the {len(kept)} kept platform parts explain less than twice what so flexible "
            "a fit takes from noise, so their platform is uncertain (chance_share in tables/expression_shares.csv)."
        )
    return Findings(
        text=[
            f"The expression of {count(genes, 'gene')} was split into the parts that {platforms} explain, and the "
            f"rest, in all {patients} with expression, imaged or not. The {len(model.parts_)} parts that explain at "
            f"least {model.min_share:.0%} of their gene's variance go on to stage II.",
            f"Splines fit better than straight lines, by more than {AIC_MARGIN} in AIC, for {curved} of "
            f"{count(len(comparison), 'gene')}. Their smoothness is chosen on the same data, which favours them.",
        ],
        panels=_panels(context),
        cautions=cautions,
        methods=f"In stage I, the expression of each of {count(genes, 'gene')} in {patients} was fitted by penalised "
        f"splines (smoothness by GCV) of the principal components that hold {model.variance:.0%} of the variance of "
        f"its probes in {platforms}. Parts explaining under {model.min_share:.0%} were dropped, and the others were "
        "put in SDs of the gene's expression (our reading).",
        numbers={"stage_one": numbers | {"better_than_linear": curved, "shares": shares, "fits": comparison}},
        metrics={"genes": genes, "gene_parts": len(model.parts_)},
        files=files | {"tables/expression_shares.csv": shares, "tables/gam_against_linear.csv": comparison},
    )


def _panels(context: Context) -> list[Panel]:
    model, tables = context.model[GENE_PARTS], context.data.tables
    by_platform = model.shares_.groupby("platform")
    sources = {name: tables[name].index.intersection(tables["expression"].index) for name in model.probes}
    sources[OTHER] = tables["expression"].index
    summary = pd.DataFrame(
        {
            "patients": {name: len(patients) for name, patients in sources.items()},
            "of them studied": {name: int(ids.isin(context.data.outcome.index).sum()) for name, ids in sources.items()},
            "genes": by_platform.size().reindex(list(sources), fill_value=0),
            "parts kept": by_platform["kept"].sum().reindex(list(sources), fill_value=0),
            "median share": by_platform["share"].median(),
        },
        list(sources),
    )
    wide = model.shares_.pivot(index="gene", columns="platform", values="share").sort_values(OTHER)
    which = "each gene's" if len(wide) <= MOST_GENES_DRAWN else f"the {MOST_GENES_DRAWN} best explained genes'"
    figure = platform_shares_figure(
        wide.head(MOST_GENES_DRAWN).rename(columns=platform_name), platform_order(model.probes), model.min_share
    )
    return [
        TablePanel("platforms", "Stage I by platform.", summary.rename(index=platform_name).rename_axis("platform")),
        FigurePanel(
            "expression_shares",
            f"Each platform's share of {which} variance. Pale parts are dropped. Parts are correlated, so shares need "
            "not sum to 1.",
            figure,
        ),
        FigurePanel(
            "gam_against_linear",
            "The additive model against a linear fit, a point for each gene. Splines always explain more; AIC charges "
            "for their flexibility, and favours them to the right of zero.",
            gam_against_linear_figure(model.comparison_),
        ),
    ]


def _gaps(context: Context) -> list[str]:
    """The genes, platforms and patients that the model had to do without."""
    model, patients, gaps = context.model[GENE_PARTS], context.data.outcome.index, []
    if skipped := len(model.skipped_):
        gaps.append(
            f"Only {len(model.expression_)} of the {len(model.expression_) + skipped} listed genes could be modelled; "
            "skipped_genes.csv says why. What the others do to the images counts as non-genomic."
        )
    for name in platform_names(context.cohort, context.settings):
        if name not in model.probes:
            gaps.append(f"No probe of {platform_name(name)} belongs to a modelled gene, so it was not used.")
        elif absent := len(patients.difference(context.data.tables[name].index)):
            gaps.append(
                f"{absent} of the {len(patients)} patients have no {platform_name(name)} data. For them, its part of "
                "expression counts as other expression."
            )
    return gaps


STAGE_ONE = Analysis(
    "stage_one", "Stage I: platforms to genes", "genomics", describe_stage_one, requires=("platforms",), falls_back=True
)
