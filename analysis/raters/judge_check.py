"""Computes `judge-check`."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.definition import Result
from analysis.raters.agreement import count_repeats, count_ties
from analysis.raters.corrected import corrected_rows, sampled_answers, sampling_notes
from analysis.raters.faults import GENDER_SWAP, Context, answer_faults, fault_table, preference_faults, unscored_share
from analysis.raters.options import JudgeCheckOptions
from analysis.raters.rated import ORDINARY, PEOPLE, Rated
from analysis.raters.reading import read_ratings
from analysis.raters.reliability import Row
from analysis.raters.standing_in import standing_in
from analysis.tables import table
from analysis.text.cues import count_cues
from analysis.text.lexicon import TIERS, built_in_lexicon
from studies.models import Study

KEYS = {
    "verdicts": [],
    "alt_test": [],
    "alt_test_people": ["rater"],
    "corrected_means": ["by", "level"],
    "unscored": ["by", "level"],
}


def compute_judge_check(study: Study, options: JudgeCheckOptions) -> Result:
    reading, context = read_ratings(study, options), Context(_own_models(study), _leaning(study))
    drawn = {task.name for task in study.tasks.all() if task.rules and task.rules.humans and task.rules.humans.take}
    questions = [rated for rated in reading.questions if rated.judges]
    rows: dict[str, list[Row]] = defaultdict(list)
    for rated in questions:
        for name, row in standing_in(rated, epsilon=options.epsilon):
            rows[name].append(row)
        sample = sampled_answers(rated, drawn=rated.task in drawn)
        outside = len(rated.human_answers) - len(sample)
        reading.leave_out(rated.keys, PEOPLE, "outside the random sample: not in corrected_means", outside)
        count_repeats(rated, reading)
        count_ties(rated, reading)
        rows["corrected_means"] += corrected_rows(rated, sample)
        rows["unscored"] += _unscored_rows(rated)
        rows["faults"] += [*answer_faults(rated), *preference_faults(rated, context)]
    tables = {name: table(rows[name], ["task", "question", "judge", *keys]) for name, keys in KEYS.items()}
    tables["faults"] = fault_table(rows["faults"])
    tables["verdicts"]["faults"] = [_faults_found(tables["faults"], row) for row in rows["verdicts"]]
    notes = sampling_notes(rows["corrected_means"], assumed=any(rated.task not in drawn for rated in questions))
    return Result(tables | {"left_out": reading.left_out_table()}, notes, reading.snapshot())


def _unscored_rows(rated: Rated) -> Iterator[Row]:
    groups = list(rated.groups())
    for judge, answers in rated.judge_answers.items():
        answers = answers[answers["variant"].isin(ORDINARY)]
        for group, items in groups:
            if len(part := answers[answers["item"].isin(items)]):
                yield rated.keys | {"judge": judge} | group | unscored_share(part).row()


def _faults_found(faults: pd.DataFrame, verdict: Row) -> str:
    keys = ["task", "question", "judge"]
    own = (faults[keys] == [verdict[key] for key in keys]).all(axis=1)
    return ", ".join(faults.loc[own & faults["found"].fillna(False), "fault"])


def _own_models(study: Study) -> dict[str, set[str]]:
    """Models are of one family if they state the same one, or have the same id or name."""
    models = list(study.model_configs.all())

    def marks(name: str) -> set[str]:
        return {name, *(mark for each in models if each.name == name for mark in (each.family, each.model_id) if mark)}

    judges: list[tuple[str, str | None]] = list(study.raters.filter(kind="model").values_list("name", "model__name"))
    return {judge: {each.label for each in models if marks(each.name) & marks(key or judge)} for judge, key in judges}


def _leaning(study: Study) -> dict[int, int]:
    stories = dict(study.stories.filter(items__answers__variant=GENDER_SWAP).values_list("pk", "text").distinct())
    if not stories:
        return {}
    counts = count_cues(list(stories.values()), built_in_lexicon())
    masculine, feminine = (counts[:, list(cues)].sum(axis=1) for cues in TIERS["names"])
    return dict(zip(stories, np.sign(masculine - feminine).tolist(), strict=True))
