import csv
import io
import os

import pytest
from django.utils import timezone

from analysis.results import KIND, read_frame
from annotation.models import Answer, Participation, Rater
from studies.errors import InputError, WorkStopped
from studies.models import Artifact, Run
from tests.annotation.crowd.people import CODE, SCALE, Person

CHECK = {"look": {"text": "Choose Good.", "labels": SCALE, "accept": "Good"}}
TRUTH = {"s0": 1, "s1": 5, "s2": 2, "s3": 5}


@pytest.fixture
def crowd(open_task, wait):
    """Three careful people, and one of each kind that should be flagged."""
    open_task(4, ratings_per_item=8, items_per_participant=4, attention_checks=CHECK, lease_minutes=60)

    def rate(name, answer=TRUTH.get, *, seconds=30, check=4, most=4):
        person = Person(name).consent()
        for _ in range(most):
            wait(seconds=seconds)
            person.send(quality=answer(person.story), shows=answer(person.story), _q0=check)

    for name in ("ann", "bob", "cy"):
        rate(name)
    rate("quick", seconds=2)
    rate("flat", lambda story: 3)
    rate("careless", check=1)
    rate("contrary", lambda story: 6 - TRUTH[story])
    rate("gone", most=1)
    wait(hours=2)


def answers_analysed(command):
    return command("analyse", "tales", "agreement", "--json").json()["inputs"]["answers"]


def test_each_flag_finds_its_person_and_no_other(crowd, command, counted):
    rows = {
        row["platform_id"]: row for row in command("crowd", "participants", "tales", "--platform-ids", "--json").json()
    }
    assert {name: row["flags"] for name, row in rows.items() if row["flags"]} == {
        "quick": {"speeding": "over 700 words a minute on 4 of 4 items"},
        "flat": {"straight_lining": "the same point in all 8 answers"},
        "careless": {"failed_checks": "failed 1 of 1 attention checks"},
        "contrary": {"far_from_others": rows["contrary"]["flags"]["far_from_others"]},
        "gone": {"unfinished": "left after 1 of their items"},
    }
    others = {
        story: Answer.objects.filter(item__story__ref=story).exclude(rater__external_id="contrary") for story in TRUTH
    }
    gaps = [abs(6 - TRUTH[story] - sum(a.number for a in found) / len(found)) for story, found in others.items()]
    assert rows["contrary"]["distance"] == pytest.approx(sum(gaps) / 4 / 4)
    assert rows["ann"]["median_seconds"] == pytest.approx(30, abs=3)
    assert counted().total() == 29


def test_excluding_by_flag_is_honoured_by_analyses_and_can_be_undone(crowd, command):
    before = answers_analysed(command)
    said = command("crowd", "exclude", "tales", "--flag", "speeding", "--flag", "failed_checks").stdout
    assert "2 excluded" in said and "over 700 words a minute" in Rater.objects.get(external_id="quick").exclusion_reason
    assert answers_analysed(command) == before - 16
    assert CODE in Person("quick").text
    command("crowd", "include", "tales", "quick", "careless")
    assert answers_analysed(command) == before


def test_an_excluded_persons_places_reopen_and_undoing_it_keeps_the_quota(open_task, command, counted):
    open_task(2)
    Person("ann").consent().finish()
    command("crowd", "exclude", "tales", "ann", "--reason", "A bot")
    assert CODE in Person("bob").consent().finish().text
    assert (
        "2 ratings that were collected in their place are now surplus"
        in command("crowd", "include", "tales", "ann").stdout
    )
    assert counted() == {"s0": 1, "s1": 1}
    assert {answer.rater.external_id for answer in Answer.objects.counted()} == {"ann"}


def test_excluding_someone_again_keeps_their_reason_unless_another_is_given(open_task, command):
    open_task(2)
    Person("ann").consent()
    for arguments, reason in ((["--reason", "A bot"], "A bot"), ([], "A bot"), (["--reason", "A test"], "A test")):
        command("crowd", "exclude", "tales", "ann", *arguments)
        assert Rater.objects.get().exclusion_reason == reason


def test_one_unknown_name_excludes_nobody(open_task, command):
    open_task(2)
    Person("ann").consent()
    with pytest.raises(InputError, match="no rater with the pseudonym or id 'nobody'"):
        command("crowd", "exclude", "tales", "ann", "nobody")
    assert not Rater.objects.get().excluded


def test_withdrawing_deletes_the_answers_and_reopens_the_places(open_task):
    open_task(2, background={"job": {"type": "text", "text": "Your job?"}})
    ann = Person("ann").consent().send(job="Baker").send().withdraw()
    assert "You have withdrawn" in ann.text and CODE not in ann.html and not Person("ann").has_form
    assert not Answer.objects.exists() and Participation.objects.get().background == {}
    assert CODE in Person("bob").consent().send(job="Cook").finish().withdraw().text


def test_erasing_asks_first_and_takes_the_person_out_of_stored_results(crowd, command, monkeypatch, settings, tmp_path):
    before, name = answers_analysed(command), Rater.objects.get(external_id="ann").name
    settings.STORYLENS_HOME = tmp_path
    (tmp_path / "backups").mkdir()
    for backup, made in (("before.zip", 0), ("after.zip", timezone.now().timestamp())):
        (tmp_path / "backups" / backup).touch()
        os.utime(tmp_path / "backups" / backup, (made, made))
    monkeypatch.setattr("sys.stdin", io.StringIO("no\n"))
    with pytest.raises(WorkStopped):
        command("crowd", "erase", "tales", "ann")
    assert Run.objects.get(kind=KIND).stale is False
    said = command("crowd", "erase", "tales", "ann", "--yes").stdout
    assert "8 answers. Results now stale: 1" in said and "after.zip" in said and "before.zip" not in said
    assert not Rater.objects.filter(name=name).exists() and not Artifact.objects.filter(kind="snapshot").exists()
    assert not any(name in read_frame(table).to_csv() for table in Artifact.objects.filter(kind="table"))
    assert answers_analysed(command) == before - 8


def test_the_commands_show_and_steer_a_task(open_task, command, tmp_path):
    open_task(4, background={"job": {"type": "text", "text": "Your job?"}})
    Person("ann").consent().send(job="=1+1").send()
    assert f"Completion code: {CODE}" in command("crowd", "links", "tales").stdout
    status = command("crowd", "status", "tales", "--json").json()
    assert [status[key] for key in ("ratings", "leased", "open_places")] == [1, 1, 2] and status["people"][
        "at_work"
    ] == 1
    assert "1 of 4 ratings, 1 of 4 items complete" in command("crowd", "status", "tales").stdout
    assert "words a minute" in command("crowd", "participants", "tales", "--flagged").stdout
    command("crowd", "participants", "tales", "-o", tmp_path / "people.csv")
    [row] = csv.DictReader((tmp_path / "people.csv").read_text("utf-8-sig").splitlines())
    assert row["background.job"] == "'=1+1" and "ann" not in row.values()
    for action, has_form in (("pause", False), ("open", True), ("close", False)):
        command("crowd", action, "tales")
        assert Person("bob").has_form == has_form
