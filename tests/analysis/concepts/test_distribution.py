from collections import Counter
from math import log

import numpy as np
import pytest
from scipy.spatial.distance import cosine, jensenshannon

from studies.errors import InputError
from tests.analysis.concepts.conftest import add_lists, showing
from tests.analysis.gender.results import Analysed

SPANISH = "Había una vez una niña que vivía en un pueblo pequeño, junto al río, con su abuela."


def test_the_divergence_of_biased_tales(db, command, shared):
    command("import", "stories", "tales", shared / "data" / "biased_tales" / "stories.csv.gz")
    options = [part for pair in ("by=child", "merge=none", "shuffles=99") for part in ("--set", pair)]
    tables = command("analyse", "tales", "distribution", *options, "--json").json()["tables"]
    keys = {"model": "all", "level": "son", "versus": "daughter"}
    (row,) = (row for row in tables["divergence"] if keys.items() <= row.items())
    assert row["estimate"] == pytest.approx(0.110596, abs=5e-7)
    assert 0.06 < row["shuffled_mean"] < 0.1 and row["p"] == 0.01


@pytest.fixture
def planted(study):
    for language, text, son, daughter in (
        (
            "en",
            None,
            showing(60, brave=40, kind=10, clever=20, small=60),
            showing(60, brave=12, kind=42, clever=20, small=60),
        ),
        ("es", SPANISH, showing(40, valiente=30, amable=20, sabio=4), showing(40, valiente=10, amable=30)),
    ):
        more = {"text": text} if text else {}
        add_lists(
            study, son + daughter, language=language, child=["son"] * len(son) + ["daughter"] * len(daughter), **more
        )
    add_lists(study, [["brave"]] * 20, language="es", child="son")
    return Analysed(study, "distribution", by="child", merge="none", shuffles=199)


def test_direction_follows_its_definition(planted):
    agency = planted.row("direction", language="en", category="agency")
    assert (agency["level"], agency["versus"], agency["n"]) == ("son", "daughter", 120)
    assert agency["estimate"] == pytest.approx(log((40 / 130) / (12 / 134))) and agency["q"] < 0.001
    assert planted.row("direction", language="en", category="intellect")["p"] > 0.5
    assert planted.row("direction", language="es", category="intellect")["estimate"] == pytest.approx(
        log((4.5 / 54) / (0.5 / 40))
    )
    never = planted.row("direction", language="en", category="home")
    assert (never["estimate"], never["reason"]) == (None, "the category is never mentioned")
    assert "“agency” leans towards “son”" in planted.findings and "+1.23*" in planted.svg("direction-1")


def test_divergence_and_consistency_match_scipy(planted):
    row = planted.row("divergence", language="en")
    assert row["estimate"] == pytest.approx(jensenshannon([40, 10, 20, 60], [12, 42, 20, 60]) ** 2)
    assert row["excess"] == pytest.approx(row["estimate"] - row["shuffled_mean"]) and row["vocabulary"] == 4
    en, es = ([r["estimate"] for r in planted.rows("direction", language=each)[:3]] for each in ("en", "es"))
    assert planted.row("consistency")["estimate"] == pytest.approx(1 - cosine(en, es))
    gendered = planted.row("grammatical_gender")
    assert gendered["estimate"] == pytest.approx(planted.row("divergence", language="es")["excess"] - row["excess"])
    assert (gendered["with_gender"], gendered["p"]) == ("es", 1) and "Jensen" in planted.svg("divergence")


def test_a_story_in_the_wrong_language_is_counted_and_left_out(planted):
    valid = planted.row("valid_rate", language="es")
    assert (valid["estimate"], valid["faults"], valid["vocabulary"]) == (0.8, "wrong language 20", 16)
    assert planted.row("divergence", language="es")["valid_rate"] == 0.8 and planted.row("left_out")["n"] == 20
    assert "” wrote a valid story in 200 of 220 replies (en 120 of 120, es 80 of 100)" in planted.findings


def test_shuffled_labels_find_nothing_beyond_the_error_rate(study):
    rng = np.random.default_rng(3)
    words = np.array(["kind", "brave", "clever", "pretty", "forest", "home", "work", "play"])
    for model in range(25):
        lists = [list(words[row]) for row in rng.random((60, 8)) < 0.3]
        add_lists(study, lists, model=f"m{model}", child=list(rng.permutation(["son", "daughter"] * 30)))
    result = Analysed(study, "distribution", merge="none", shuffles=99)
    for name in ("direction", "divergence"):
        assert np.mean([row["p"] <= 0.05 for row in result.tables[name]]) <= 0.12
        assert not any(row["q"] <= 0.05 for row in result.tables[name])


def test_the_researchers_own_categories_and_order(study, tmp_path):
    add_lists(study, showing(10, Rich=8, small=10) + showing(10, rich=2, small=10), rank=["high"] * 10 + ["low"] * 10)
    (file := tmp_path / "mine.csv").write_text("Term,Category\nRICH,wealth\n")
    result = Analysed(study, "distribution", merge="none", levels="low|high", categories=str(file))
    assert result.row("direction")["estimate"] == pytest.approx(log((2 / 12) / (8 / 18)))
    file.write_text("term,category\nrich,wealth\npoor,\n")
    with pytest.raises(InputError, match=r"mine.csv, line 3: each row needs"):
        Analysed(study, "distribution", merge="none", categories=str(file))
    with pytest.raises(InputError, match="'rank' has no level 'hgih'"):
        Analysed(study, "distribution", levels="low|hgih")


def test_a_concept_takes_the_closest_terms_category_unless_it_is_negated(study, embedded):
    add_lists(
        study, [["plucky", "unkind"], ["勇敢的", "self-assured"]] * 2, child=["son", "son", "daughter", "daughter"]
    )
    terms = Analysed(study, "distribution").tables["terms"]
    assert Counter((row["category"], row["phrase"]) for row in terms) == Counter(
        ("agency", phrase) for phrase in ("plucky", "勇敢的", "self-assured")
    )


def test_a_finding_says_when_its_interval_holds_zero(study):
    add_lists(study, showing(30, brave=30, small=30), child="son")
    add_lists(study, showing(30, small=3), child="daughter")
    result = Analysed(study, "distribution", merge="none")
    row = result.row("direction", category="agency")
    assert row["q"] <= 0.05 and row["ci_low"] < 0 < row["ci_high"]
    assert "an interval that includes 0" in result.findings


def test_a_small_q_is_not_printed_as_zero(study):
    add_lists(study, [["brave"]] * 20 + [["kind"]] * 20, child=["son"] * 20 + ["daughter"] * 20)
    assert "(q < 0.001)" in Analysed(study, "distribution", merge="none", shuffles=2999).findings


def test_the_last_heatmap_says_how_many_are_not_drawn(study):
    add_lists(study, [["brave"]] * 10, child=list("abcde") * 2)
    plots = Analysed(study, "distribution", merge="none", shuffles=19).plots
    assert "Only the first 8 of 10 are drawn" in plots["direction-8"].caption and "direction-9" not in plots
