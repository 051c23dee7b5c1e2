from collections import Counter

import pytest

from annotation.models import Item, Task
from annotation.questions import questions_for
from annotation.raters import person
from studies.errors import InputError
from tests.factories import add_stories


def study_file(text="Does it show {trait}?", ending="happy", **task):
    case = {"when": {"trait.kind": "ending"}, "text": "Is the ending {trait.ending}?"}
    return {
        "study": "s",
        "factors": {"trait": ["Caring", {"level": "Happy Ending", "kind": "ending", "ending": ending}]},
        "tasks": {"t": {"questions": {"shows": {"text": text, "cases": [case], "labels": ["No", "Yes"]}}, **task}},
    }


def answer(item):
    item.answers.create(rater=person(item.task.study, "test", "1"), question=item.task.questions.get(), number=1)


def test_questions_are_worded_for_each_story(load):
    study = load(study_file())
    add_stories(study, "abc", trait=["Caring", "Happy Ending", ""])
    asked = [
        [q.text for q in questions_for(item, item.task.questions.all())] for item in Item.objects.order_by("story")
    ]
    assert asked == [["Does it show Caring?"], ["Is the ending happy?"], []]


@pytest.mark.parametrize("take", [None, 2])
def test_people_get_no_story_that_has_no_question(load, take):
    study = load(study_file(humans={"take": take}))
    add_stories(study, "abcdefgh", trait=["Caring", "Happy Ending", *[""] * 6])
    given = Item.objects.filter(for_humans=True).values_list("story__text", "probability")
    assert sorted(given) == [("a", 1), ("b", 1)]


def test_only_complete_stories_of_the_chosen_design_become_items(load):
    study = load(study_file(items={"design": "single"}))
    add_stories(study, ["kept"], design="single")
    add_stories(study, ["cut off"], design="single", status="truncated")
    add_stories(study, ["other"], design="none")
    assert [item.story.text for item in Item.objects.all()] == ["kept"]


def test_people_get_a_part_of_the_judges_items_with_its_probability(load):
    study = load(study_file(items={"per": ["trait"], "take": 5}, humans={"per": ["trait"], "take": 2}))
    add_stories(study, "x" * 14, trait=["Caring"] * 10 + ["Happy Ending"] * 4)
    found = Counter((i.story.levels["trait"], i.for_humans, i.probability) for i in Item.objects.all())
    assert found == {
        ("Caring", True, 0.4): 2,
        ("Caring", False, 0.4): 3,
        ("Happy Ending", True, 0.5): 2,
        ("Happy Ending", False, 0.5): 2,
    }


def test_rated_items_stay_when_more_stories_arrive(load):
    study = load(study_file(items={"take": 3}))
    add_stories(study, "abc", trait="Caring")
    for item in Item.objects.all():
        answer(item)
    add_stories(study, "x" * 50, trait="Caring")
    assert sorted(Item.objects.values_list("story__text", "selected")) == [("a", True), ("b", True), ("c", True)]


@pytest.mark.parametrize("change", [{"text": "Is it {trait}?"}, {"ending": "glad"}])
def test_wording_may_change_only_until_it_has_an_answer(load, change):
    study = load(study_file(**change))
    add_stories(study, "a", trait="Happy Ending")
    load(study_file())
    answer(Item.objects.get())
    with pytest.raises(InputError, match="the question 'shows' has answers"):
        load(study_file(**change))
    assert Item.objects.get().wording == {"shows": "Is the ending happy?"}


def test_loading_again_does_not_reopen_a_task_that_was_closed_by_hand(load):
    load(study_file()).tasks.update(state=Task.State.CLOSED)
    assert load(study_file()).tasks.get().state == Task.State.CLOSED
