"""Computes `agreement`."""

from collections.abc import Iterator

import numpy as np

from analysis.definition import Result
from analysis.raters.comparisons import calibration_rows, judge_rows, pair_rows
from analysis.raters.faults import answer_faults, fault_table
from analysis.raters.options import AgreementOptions
from analysis.raters.rated import ORDINARY, PEOPLE, Rated
from analysis.raters.reading import Reading, read_ratings
from analysis.raters.reliability import person_rows, reliability_rows
from analysis.raters.summaries import disagreement_rows, distribution_rows, mean_rows
from analysis.tables import table
from studies.models import Study


def compute_agreement(study: Study, options: AgreementOptions) -> Result:
    reading, seed = read_ratings(study, options), study.seed
    limits = {"min_shared": options.min_shared, "most_people": options.most_people}
    makers = {
        "reliability": (["statistic"], lambda rated: reliability_rows(rated, seed=seed)),
        "judges": (["judge", "statistic"], lambda rated: judge_rows(rated, seed=seed)),
        "people": (["rater", "statistic"], person_rows),
        "pairs": (["rater_a", "rater_b", "kinds", "statistic"], lambda rated: pair_rows(rated, **limits, seed=seed)),
        "means": (["rater", "kind", "by", "level"], mean_rows),
        "distribution": (["rater", "kind", "by", "level", "answer", "point"], distribution_rows),
        "calibration": (["judge", "point"], calibration_rows),
        "disagreements": (["among", "item", "model"], lambda rated: disagreement_rows(rated, study.name)),
    }
    tables = {
        name: table((row for rated in reading.questions for row in rows(rated)), ["task", "question", *keys])
        for name, (keys, rows) in makers.items()
    }
    tables["faults"] = fault_table([row for rated in reading.questions for row in answer_faults(rated)])
    for rated in reading.questions:
        _count_gaps(rated, reading)
    notes = dict.fromkeys(note for rated in reading.questions for note in _notes(rated, options))
    return Result(tables | {"left_out": reading.left_out_table()}, list(notes), reading.snapshot())


def _count_gaps(rated: Rated, reading: Reading) -> None:
    count_repeats(rated, reading)
    alone = (rated.people.sizes == 1).sum()
    reading.leave_out(rated.keys, PEOPLE, "the item's only human rating: not in reliability", alone)
    count_ties(rated, reading)


def count_repeats(rated: Rated, reading: Reading) -> None:
    given = rated.answers.loc[rated.answers["kind"] == "human", "value"].count()
    reading.leave_out(rated.keys, PEOPLE, "a person's later rating of the same item", given - len(rated.human_answers))


def count_ties(rated: Rated, reading: Reading) -> None:
    """Items that have scored answers and still no rating: categories that tie, or a panel without half its judges."""
    rated_items = np.isfinite(rated.consensus).sum()
    reading.leave_out(rated.keys, PEOPLE, "item with no majority", len(rated.human_items) - rated_items)
    for name, scores in rated.judges.items():
        voices = rated.answers[rated.answers["rater"].isin(rated.panels.get(name, [name]))]
        answered = voices.loc[voices["variant"].isin(ORDINARY) & voices["value"].notna(), "item"].nunique()
        reading.leave_out(rated.keys, name, "item with no majority", answered - np.isfinite(scores).sum())


def _notes(rated: Rated, options: AgreementOptions) -> Iterator[str]:
    if rated.people.rater_count > options.most_people:
        yield (
            f"'pairs' has the {options.most_people} people with the most ratings (option most_people). "
            "'reliability' and 'people' cover everyone."
        )
    values = rated.answers["value"].dropna().to_numpy()
    if (values != rated.nearest_point(values)).any():
        yield (
            "Some ratings lie between or outside the points of their scale. 'distribution' and 'calibration' count "
            "them at the nearest point; every other table uses them as they are."
        )
    for panel in sorted(rated.panels.keys() - rated.judges.keys()):
        yield f"The panel '{panel}' is left out of '{rated.question}', which not all of its judges have answered."
