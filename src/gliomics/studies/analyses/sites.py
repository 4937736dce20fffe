"""Scanner effects: how far features and scores depend on the site, and accuracy at a site left out."""

from dataclasses import replace
from textwrap import shorten

import pandas as pd

from gliomics.core.chain import SCORE
from gliomics.core.errors import InputError
from gliomics.reporting.figures.estimates import forest_figure
from gliomics.reporting.formats import count, p_statement
from gliomics.reporting.panels import FigurePanel, Findings, TablePanel
from gliomics.stats.logrank import logrank
from gliomics.studies.analyses import verdicts
from gliomics.studies.robustness import HARMONISED, imaging_table
from gliomics.studies.study import Analysis, Context, NotRun
from gliomics.validation import Estimate
from gliomics.validation.combat import FEWEST_AT_SITE
from gliomics.validation.sites import ALL, OTHER, leave_sites_out, site_dependence, site_groups

MEASURED, ADJUSTED, HELD_OUT_SCORE = "features, as measured", "features, after ComBat", "held-out score"


def examine_sites(context: Context) -> Findings:
    if (site := context.cohort.site) is None:
        return Findings()
    if SCORE not in context.model:
        raise NotRun("There is no survival score to compare between sites.")
    outcome = context.data.outcome
    groups = site_groups(site, outcome)
    if groups.nunique() < 2 or site.reindex(outcome.index).nunique() < 2:
        raise NotRun("The study's patients come from one site, or from sites too small to compare.")
    dependence = _dependence(context, site, groups)
    try:
        left_out = leave_sites_out(context.model, context.data.tables, outcome, groups, context.data.seed)
    except InputError as error:
        return replace(dependence, text=[*dependence.text, f"No site was left out. {error}"])
    overall = Estimate(*left_out.loc[[ALL], ["estimate", "low", "high"]].to_numpy()[0])
    caption = "Accuracy at each site, from a model trained on the others, with 95% intervals."
    caption += " Small and unknown sites are left out together." * (OTHER in left_out.index)
    caption += " The last row weights the sites by their events."
    if empty := left_out.loc[ALL, "empty_models"]:
        caption += f" At {count(empty, 'site')} the model was empty, and scores 0.5."
    labelled = left_out.set_axis(
        [f"{shorten(str(name), 50, placeholder='...')} ({count(n, 'event')})" for name, n in left_out["events"].items()]
    )
    panel = FigurePanel("sites_left_out", caption, forest_figure(labelled, "C-index", reference=0.5, ratio=False))
    word = verdicts.strength(overall)
    return replace(
        dependence,
        panels=[*dependence.panels, panel],
        answer=[
            f"At a site left out of training, the score {f'predicts {word}' if word else 'is not shown to predict'}: "
            f"its C-index is {verdicts.stated(overall)}."
        ],
        methods=f"{dependence.methods} The whole procedure was refitted without each site in turn, and tested there.",
        numbers={
            "c_index": {"site_left_out": overall.estimate, "site_left_out_ci": [overall.low, overall.high]},
            "sites_left_out": left_out,
        },
        metrics={"site_left_out_c_index": overall.estimate},
    )


def _dependence(context: Context, site: pd.Series, groups: pd.Series) -> Findings:
    data, strata = context.data, context.data.outcome.get("stratum")
    tests, files = {}, {}
    if name := imaging_table(data.tables):
        tests[MEASURED] = site_dependence(context.outputs[name], site, strata)
        files["site_dependence.csv"] = tests[MEASURED].rename_axis("feature").sort_values("p")
    if HARMONISED in context.model:
        tests[ADJUSTED] = site_dependence(context.outputs[HARMONISED], site, strata)
    if not context.earlier["held_out"].not_run:
        tests[HELD_OUT_SCORE] = site_dependence(
            context.value("held_out").held_out.cross_fitted_score.to_frame(), site, strata
        )
    tests = {what: test for what, test in tests.items() if len(test)}
    rows = {what: (len(test), int((test["fdr"] < 0.05).sum()), test["share"].median()) for what, test in tests.items()}
    table = pd.DataFrame(list(rows.values()), list(rows), ["tested", "differ by site", "variance between sites"])
    shown = table.assign(
        **{"variance between sites": table["variance between sites"].clip(lower=0).map("{:z.0%}".format)}
    )
    survival_p = logrank(data.outcome, groups).p
    text = [
        f"Survival {'differs' if survival_p < 0.05 else 'is not shown to differ'} by site ({p_statement(survival_p)})."
    ]
    cautions = []
    if HELD_OUT_SCORE in tests:
        p = tests[HELD_OUT_SCORE]["p"].iloc[0]
        text.append(f"The held-out score {'differs' if p < 0.05 else 'is not shown to differ'} ({p_statement(p)}).")
        if max(p, survival_p) < 0.05:
            cautions.append(
                "Both the score and survival differ by site, so the score may partly be recognising the site. Trust "
                "its accuracy at sites left out over its cross-validated accuracy."
            )
    caption = (
        "Dependence on the site: how many differ (Kruskal-Wallis, FDR under 0.05), and the median share of rank "
        "variance that lies between sites, net of chance."
    )
    harmonised, method = _on_combat(context, site)
    return Findings(
        text=[" ".join(text), harmonised],
        panels=[TablePanel("site_dependence", caption, table.rename_axis("of"), shown.rename_axis("of"))]
        if rows
        else [],
        cautions=cautions,
        methods=f"Dependence on the site was tested with Kruskal and Wallis's test.{method}",
        files=dict(files),
    )


def _on_combat(context: Context, site: pd.Series) -> tuple[str, str]:
    if HARMONISED not in context.model:
        if imaging_table(context.data.tables) is None:
            return "This study has no table of imaging features to harmonise.", ""
        return "Features were not harmonised. To do so, set robustness.combat=true.", ""
    combat, features = context.model[HARMONISED], context.outputs[HARMONISED]
    if combat.scale_.empty:
        return f"ComBat changed nothing: this study lacks two sites of {FEWEST_AT_SITE} or more patients.", ""
    unadjusted = int((~combat.adjusts(site.reindex(features.index))).sum())
    reference = "" if combat.reference is None else f", with {combat.reference} as the reference"
    text = f"ComBat adjusted {count(combat.scale_.shape[1], 'feature')} at {count(len(combat.scale_), 'site')}."
    if constant := features.shape[1] - combat.scale_.shape[1]:
        text += f" Features that do not vary within every site ({constant:,}) stay as measured."
    if unadjusted:
        text += f" Patients of an unknown site, or one of under {FEWEST_AT_SITE} ({unadjusted:,}), are not adjusted."
    return (
        f"{text} A site left out is not adjusted, just as a new hospital would not be. ComBat also removes real "
        "differences between the sites' patients, and it aligns the sites' means by construction: judge it by "
        "held-out accuracy.",
        f" Features were harmonised between sites with parametric ComBat{reference}, fitted in each training fold.",
    )


SITES = Analysis("sites", "Scanner and site effects", "validation", examine_sites, ("held_out",))
