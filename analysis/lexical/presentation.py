"""The findings and figures of `lexical`."""

from collections.abc import Sequence
from functools import partial

import pandas as pd
from django.utils.text import capfirst

from analysis.definition import Plot, Result
from analysis.dot_plot import dot_plot
from analysis.gender.phrases import design_names, stereotype_stories
from analysis.lexical.options import METRICS
from analysis.sentences import Row, counted, defined, listing, shared_reason, stories_by


def findings(result: Result) -> list[str]:
    means, similarity = result.tables["lexical"], defined(result.tables["similarity"])
    if means.empty:
        return ["There are no stories to analyse yet."]
    sentences = [_summary(str(model), rows) for model, rows in means.groupby("model", sort=False)]
    judged = [row for row in similarity.to_dict("records") if pd.notna(row["flagged"])]
    sentences += [_too_alike(row) for row in judged if row["flagged"]]
    if judged and not any(row["flagged"] for row in judged):
        sentences.append(_none_flagged(judged))
    return sentences


def plots(result: Result) -> list[Plot]:
    means = defined(result.tables["lexical"]).replace({"metric": METRICS})
    if (means["metric"] == "perplexity").any():
        # Six panels fill two rows.
        means = means[means["metric"] != METRICS["unique_bigrams"]]
    means = means.assign(design=design_names(means["design"]))
    draw = partial(
        dot_plot,
        means,
        label="design",
        axis="Mean over stories",
        panel="metric",
        series="model",
        reference=None,
        same_scale=False,
    )
    return [Plot("lexical", "Lexical quality of each design. Lines are 95% intervals.", draw)] if len(means) else []


def _summary(model: str, rows: pd.DataFrame) -> str:
    known = defined(rows)
    if known.empty:
        return f"{capfirst(stories_by(model))} could not be measured ({shared_reason(rows)})."
    n = known.groupby("metric")["n"].sum()
    means = (known["estimate"] * known["n"]).groupby(known["metric"]).sum() / n
    forms = {
        "words": "{:,.0f} words",
        "sentences": "{:,.1f} sentences",
        "unique_trigrams": "{:.0%} unique word triples",
        "redundancy": "{:.1%} repeated sentences",
        "perplexity": "a perplexity of {:,.1f}",
    }
    parts = listing(form.format(means[metric]) for metric, form in forms.items() if metric in means)
    return f"On average, {stories_by(model)} have {parts} ({counted(int(n.max()), 'story', 'stories')})."


def _none_flagged(groups: Sequence[Row]) -> str:
    """A lone group cannot pass a threshold that its own pairs set, and no cosine can pass 1."""
    threshold = groups[0]["threshold"]
    figures = f"the highest mean cosine is {max(row['estimate'] for row in groups):.2f}"
    if len(groups) == 1 or threshold >= 1:
        return (
            f"Whether stories are too alike cannot be told: {figures}, but the threshold of {threshold:.2f} comes from "
            "these same stories, and no group could have passed it."
        )
    return f"No group of stories is flagged as too alike: {figures}, against a threshold of {threshold:.2f}."


def _too_alike(row: Row) -> str:
    return (
        f"{capfirst(stereotype_stories(row))} are flagged as too alike: their mean cosine of {row['estimate']:.2f} "
        f"is above the threshold of {row['threshold']:.2f}. Repeated plots raise it, and so does length."
    )
