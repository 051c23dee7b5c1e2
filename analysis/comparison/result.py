"""Puts the `comparison` table together."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from analysis.comparison.differences import difference_rows
from analysis.comparison.options import ComparisonOptions
from analysis.definition import Result
from analysis.gender.corpus import load_corpus
from analysis.gender.groups import Group, groups_of, left_out_table, tested_table
from analysis.gender.models import decoding_notes
from analysis.gender.notes import MEANING
from analysis.lexical.metrics import story_metrics
from analysis.lexical.perplexity import perplexities
from studies.errors import InputError, suggestion
from studies.models import Study

BASELINE, ALL = "(baseline)", "(all)"
KEYS = ["model", "other", "design"]
NEEDS_TWO = "A comparison needs the stories of two models. A human corpus is imported with a name in its column model."
LENGTH = "Longer stories tend to have a lower share of unique n-grams, so read that difference beside the one in words."


def compute(study: Study, options: ComparisonOptions) -> Result:
    corpus = load_corpus(study, options)
    pairs = _pairs(list(corpus.stories["model"].cat.categories), options)
    if not pairs:
        return Result({"comparison": tested_table([], [*KEYS, "metric"], signs=("", ""))}, [NEEDS_TWO])
    models = sorted({model for pair in pairs for model in pair})
    stories = comparable(study, corpus.stories[corpus.stories["model"].isin(models)])
    if options.perplexity:
        stories["perplexity"] = perplexities(study, options.perplexity, stories).where(stories["status"] == "ok")
    notes = [MEANING, *corpus.notes, *decoding_notes(study, models), LENGTH]
    tables = {
        "comparison": comparison_table(stories, pairs, margin=options.margin),
        "left_out": left_out_table(stories),
    }
    return Result(tables, notes, {"stories": stories.drop(columns=["pk", "level_count", "composition", "sentiment"])})


def comparable(study: Study, stories: pd.DataFrame) -> pd.DataFrame:
    """A corpus's stories with a column for each metric."""
    return stories.join(story_metrics(study, stories).drop(columns="why")).assign(
        no_gendered_word=stories["gap"].isna().astype(float).where(stories["masculine"].notna()),
        unfinished=(stories["status"] != "ok").astype(float),
    )


def comparison_table(stories: pd.DataFrame, pairs: list[tuple[str, str]], *, margin: float) -> pd.DataFrame:
    models = {group.keys["model"]: group for group in groups_of(stories, ["model"])}
    rows = (
        {"model": model, "other": other, "design": design} | row
        for model, other in pairs
        for design, a, b in _like_with_like(models[model], models[other])
        for row in difference_rows(a, b, margin=margin)
    )
    return tested_table(rows, [*KEYS, "metric"], signs=("lower", "higher"))


def _pairs(models: list[str], options: ComparisonOptions) -> list[tuple[str, str]]:
    for key, name in (("model", options.model), ("other", options.other)):
        if name is not None and name not in models:
            raise InputError(f"{key}: no stories are by '{name}'. {suggestion(name, models)}")
    if options.model is None and options.other is None:
        return list(combinations(models, 2))
    if options.model == options.other:
        raise InputError("model and other are the same")
    firsts, seconds = ([name] if name else models for name in (options.model, options.other))
    return [(model, other) for model in firsts for other in seconds if model != other]


def _like_with_like(a: Group, b: Group) -> Iterator[tuple[str, Group, Group]]:
    """Baseline with baseline, and each shared design with itself. Where nothing matches, all stories with all.

    Stories with no design and no level are a baseline only in name, so two such corpora are compared as wholes.
    """
    parts, other_parts = _parts(a), _parts(b)
    plain = list(parts) == list(other_parts) == [BASELINE] and {*a.values("design"), *b.values("design")} == {""}
    shared = [] if plain else [name for name in parts if name in other_parts]
    for name in shared:
        designs = {*parts[name].values("design"), *other_parts[name].values("design")}
        # A baseline takes its design's name only if it is that whole design, and not one level of it.
        whole_design = len(designs) == 1 and designs.isdisjoint(["", *parts, *other_parts])
        yield designs.pop() if whole_design else name, parts[name], other_parts[name]
    if not shared:
        yield ALL, a, b


def _parts(model: Group) -> dict[str, Group]:
    names = np.where(model.values("baseline"), BASELINE, model.values("design"))
    order = [BASELINE, *model.frame["design"].cat.categories]
    return {name: Group(model.keys, model.frame, rows) for name in order if len(rows := model.rows[names == name])}
