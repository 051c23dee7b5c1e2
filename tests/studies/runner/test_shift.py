from datetime import timedelta
from unittest.mock import Mock

import psutil
import pytest
from django.db import OperationalError
from django.utils import timezone

from studies.errors import WorkStopped
from studies.models import Run, Study
from studies.runner import handlers
from studies.runner.execute import execute, run_job, take_shift
from studies.runner.handlers import Outcome
from studies.runner.leases import LEASE, lease_chunk, release_dead_workers, worker_name
from studies.runner.runs import Job, pause_run, start_run, tally
from studies.runner.worker import due_chunks, take_turn
from tests.services.daemons import wait_until

pytestmark = pytest.mark.usefixtures("quick_runner")


class Echo:
    stored: list
    before_each: staticmethod

    def __init__(self, run):
        self.run = run

    def prepare(self, units):
        return [unit for unit in units if unit not in self.stored]

    def work(self, units):
        for unit in units:
            yield Outcome(unit, error=Echo.before_each(self.run, unit) or "")

    def store(self, outcomes):
        self.stored += [outcome.unit for outcome in outcomes if not outcome.error]


@pytest.fixture
def study(db, monkeypatch):
    monkeypatch.setitem(handlers._HANDLERS, "echo", f"{__name__}.Echo")
    monkeypatch.setattr("studies.runner.worker.close_old_connections", lambda: None)
    Echo.stored, Echo.before_each = [], lambda run, unit: None
    return Study.objects.create(name="tales")


def job(units="abcd", key="outer"):
    return Job(
        "echo", key, "Echo", Run.Queue.ANALYSIS, [unit for unit in units if unit not in Echo.stored], chunk_size=2
    )


def test_a_lease_is_held_until_it_lapses(study):
    run, now = start_run(study, job("ab")), timezone.now()
    assert lease_chunk(run, now=now).token == 1
    assert lease_chunk(run, now=now + LEASE / 2) is None
    assert lease_chunk(run, now=now + LEASE + timedelta(seconds=1)).token == 2


def test_a_lease_is_renewed_while_one_unit_outlasts_it(study, transactional_db, monkeypatch):
    def outlast(run, unit):
        first_end = run.chunks.get().leased_until
        wait_until(lambda: run.chunks.get().leased_until > first_end, seconds=30)
        assert lease_chunk(run, now=first_end + timedelta(microseconds=1)) is None

    monkeypatch.setattr("studies.runner.leases.LEASE", timedelta(seconds=0.2))
    Echo.before_each = outlast
    assert (run_job(study, job("a")).status, Echo.stored) == ("done", ["a"])


def test_only_the_chunks_of_this_machines_dead_processes_are_freed_early(study):
    run, (host, pid, started) = start_run(study, job("abcdef")), worker_name().rsplit(" ", 2)
    for worker in (f"{host} {pid} {started}", f"{host} {pid} 0", f"another-{host} {pid} 0"):
        run.chunks.filter(pk=lease_chunk(run, now=timezone.now()).pk).update(worker=worker)
    release_dead_workers(run)
    assert [chunk.status for chunk in run.chunks.order_by("pk")] == ["leased", "pending", "leased"]


@pytest.mark.skipif(not psutil.LINUX, reason="needs Linux")
def test_a_worker_keeps_its_name_and_chunks_when_the_clock_is_set(study, monkeypatch):
    run, booted = start_run(study, job("ab")), psutil.boot_time()
    lease_chunk(run, now=timezone.now())
    monkeypatch.setattr("psutil._pslinux.boot_time", lambda: booted + 5)
    release_dead_workers(run)
    assert list(run.chunks.values_list("status", "worker")) == [("leased", worker_name())]


def test_a_slow_worker_adds_nothing_to_a_chunk_that_another_has_finished(study):
    def overtaken(run, unit):
        Echo.before_each = lambda run, unit: None
        take_shift(run, first=lease_chunk(run, now=timezone.now() + 2 * LEASE))

    Echo.before_each = overtaken
    run = run_job(study, job("ab"))
    assert (run.status, Echo.stored, tally(run).finished) == ("done", ["a", "b"], 2)


def test_a_commit_that_fails_counts_nothing(study, monkeypatch):
    monkeypatch.setattr(Echo, "store", Mock(side_effect=OperationalError("disk I/O error")))
    run = start_run(study, job())
    with pytest.raises(OperationalError):
        take_shift(run)
    assert set(run.chunks.values_list("status", "finished")) == {("pending", 0)}


def test_a_worker_that_lost_its_chunk_stores_nothing_from_it_and_leaves_the_rest(study):
    seen = []

    def lose_lease(run, unit):
        seen.append(unit)
        if unit == "a":
            lease_chunk(run, now=timezone.now() + 2 * LEASE)

    Echo.before_each = lose_lease
    take_shift(start_run(study, job()))
    assert (seen, Echo.stored) == (["a", "c", "d"], ["c", "d"])


def test_a_chunk_delivered_again_is_ignored(study):
    run, seen = start_run(study, job(), background=True), []
    Echo.before_each = lambda run, unit: seen.append(unit)
    for chunk in due_chunks("analysis", each=4) * 2:
        take_turn(chunk, ["analysis"], lambda: False)
    run.refresh_from_db()
    assert (seen, run.status, due_chunks("analysis", each=4)) == (list("abcd"), "done", [])


def test_a_turn_ends_at_a_chunks_boundary(study):
    take_shift(start_run(study, job()), seconds=0)
    assert Echo.stored == ["a", "b"]


def test_a_paused_run_goes_on_and_tries_its_failed_units_again(study):
    Echo.before_each = lambda run, unit: {"a": lambda: "Oops", "c": lambda: pause_run(run)}.get(unit, str)()
    run = run_job(study, job())
    assert (run.status, Echo.stored) == ("paused", ["b", "c"])
    Echo.before_each = lambda run, unit: None
    assert (run_job(study, job()), sorted(Echo.stored)) == (run, list("abcd"))
    assert (study.runs.get().status, vars(tally(run))) == ("done", {"total": 4, "finished": 4, "failed": 0, "cost": 0})


def test_pausing_a_run_pauses_the_run_within_it(study):
    def nest(run, unit):
        if unit == "a":
            run_job(study, job("wxyz", key="inner"))
        if unit == "x":
            pause_run(study.runs.get(key="outer"))

    Echo.before_each = nest
    run_job(study, job())
    assert (Echo.stored, [run.status for run in study.runs.all()]) == (["w", "x"], ["paused", "paused"])


def test_a_worker_outlives_a_run_that_crashes_and_whoever_waits_is_told(study):
    Echo.before_each = lambda run, unit: 1 / 0
    run = start_run(study, job(), background=True)
    take_turn(run.chunks.first().pk, ["analysis"], lambda: False)
    with pytest.raises(WorkStopped, match="ZeroDivisionError"):
        execute(run)
    assert not run.chunks.filter(status="leased").exists()
