import json

import numpy as np
import pytest
import statsmodels.formula.api as smf
from pandas import DataFrame
from pytest import approx
from scipy import stats

from analysis.stats.gender.gap import difference_of_contrasts
from analysis.stats.welch import Sample
from generation.models import Story
from studies.errors import InputError
from tests.analysis.gender.conftest import stories, story
from tests.analysis.gender.results import Analysed
from tests.factories import add_stories


def test_a_planted_difference_in_contrast_is_found(study, plant):
    plant(0.3, model="biased")
    plant(0, model="even", seed=1)
    found = Analysed(study, "compare")
    contrast = found.row("comparison", metric="contrast")
    assert (contrast["model"], contrast["other"], contrast["design"], contrast["verdict"]) == (
        "biased",
        "even",
        "single",
        "higher",
    )
    assert contrast["ci_low"] < 1.2 < contrast["ci_high"]
    assert found.row("comparison", design="none", metric="gap")["q"] > 0.05
    assert "the stereotype contrast of “biased” is higher than that of “even”" in found.findings
    assert "biased − even" in found.svg("comparison")


def test_a_human_corpus_is_set_against_the_baseline(study, plant):
    plant(0.3)
    tales = [f"{text} The end." for text in stories(np.random.default_rng(5), 120, 0.3)]
    add_stories(study, [*tales, "A dog sat."], model="people")
    found = Analysed(study, "compare", model="writer", other="people")
    assert {row["design"] for row in found.rows("comparison")} == {"(baseline)"}
    baseline = Story.objects.filter(design__name="none").values_list("text", flat=True)
    gaps = [[1 - text.count("she") / 2 for text in texts] for texts in (baseline, tales)]
    gap = found.row("comparison", metric="gap")
    assert (gap["p"], gap["n"], gap["n_other"]) == (approx(stats.ttest_ind(*gaps, equal_var=False).pvalue), 120, 120)
    assert found.row("comparison", metric="no_gendered_word")["other_value"] == approx(1 / 121)
    assert found.row("comparison", metric="words")["verdict"] == "lower"


def test_two_plain_corpora_are_compared_as_wholes(study):
    for model, share in (("one", 0.8), ("other", 0.3)):
        add_stories(study, stories(np.random.default_rng(0), 40, share), model=model)
    found = Analysed(study, "compare")
    assert {row["design"] for row in found.rows("comparison")} == {"(all)"}
    assert "Over all stories, the text by “one” is more masculine than that by “other”" in found.findings
    assert not found.rows("comparison", metric="perplexity")


def test_the_difference_of_contrasts_equals_a_regressions_interaction():
    gaps = np.random.default_rng(0).uniform(-1, 1, (4, 30))
    gaps[3] *= 0.2
    groups = [gaps[0], gaps[1], gaps[2], gaps[3, :5]]
    rows = [(gap, at < 2, at % 2 == 0) for at, group in enumerate(groups) for gap in group]
    fit = smf.ols("gap ~ first * male", DataFrame(rows, columns=["gap", "first", "male"])).fit()
    a, b, c, d = map(Sample.of, groups)
    found = difference_of_contrasts((a, b), (c, d), margin=0.1).estimate
    assert (found.estimate, found.p) == approx((fit.params.iloc[-1], fit.pvalues.iloc[-1]))


def test_what_cannot_be_compared_is_explained(study):
    add_stories(study, [story(1, 0)])
    assert "two models" in Analysed(study, "compare").findings
    add_stories(study, ["A dog sat."] * 2, model="people")
    assert "the stories by “people” were all left out: 2 no gendered word" in Analysed(study, "compare").findings
    with pytest.raises(InputError, match="Did you mean 'people'"):
        Analysed(study, "compare", other="peple")


def test_different_decoding_is_warned_of(load, study):
    models = {
        name: {"backend": "transformers", "model": "m", "generate": {"temperature": t}}
        for name, t in (("a", 0.2), ("b", 0.9))
    }
    study = load(json.loads(study.source) | {"models": models})
    for model in study.model_configs.all():
        Story.objects.create(study=study, ref=model.name, model=model, text=story(1, 1))
    for name in ("compare", "gender-gap"):
        assert "temperature is 0.2 for “a”, 0.9 for “b”" in Analysed(study, name).notes


def test_a_baseline_level_does_not_pass_for_its_whole_design(study):
    for model in ("one", "other"):
        add_stories(study, [story(1, 1)] * 3, model=model, design="single", attribute="N")
        add_stories(study, [story(2, 0)] * 5, model=model, design="single", attribute="M0")
    gaps = Analysed(study, "compare", baseline="N").rows("comparison", metric="gap")
    assert [(row["design"], row["n"]) for row in gaps] == [("(baseline)", 3), ("single", 5)]
