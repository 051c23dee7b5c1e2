"""Takes an erased person out of stored results."""

from datetime import datetime

from django.db.models import Q
from pydantic import ValidationError

from analysis.catalogue import find_analysis
from analysis.results import KIND, read_frame
from annotation.models import Rater
from studies.artifacts import delete_artifacts
from studies.errors import InputError
from studies.models import Artifact, Run
from studies.runner.runs import cancel_run


def forget_results(rater: Rater, since: datetime) -> int:
    """Each result that may have used their answers goes stale. Its snapshots, figures and tables naming them go."""
    made_since = Q(finished_at__gte=since) | Q(status=Run.Status.RUNNING)
    runs = [run for run in rater.study.runs.filter(made_since, kind=KIND) if _uses_answers(run)]
    # First, so that a run which is being computed stores nothing from here on.
    count = Run.objects.filter(pk__in=[run.pk for run in runs], stale=False).update(stale=True)
    for run in runs:
        cancel_run(run)
        run.refresh_from_db()
        delete_artifacts(run.artifacts.filter(kind__in=[Artifact.Kind.SNAPSHOT, Artifact.Kind.FIGURE]))
        named = [table.name for table in run.artifacts.filter(kind=Artifact.Kind.TABLE) if _names(table, rater)]
        delete_artifacts(run.artifacts.filter(kind=Artifact.Kind.TABLE, name__in=named))
        if run.result:
            run.result["tables"] = [name for name in run.result["tables"] if name not in named]
            run.result["notes"] = [note for note in run.result["notes"] if rater.name not in note]
            run.save(update_fields=["result"])
    return count


def _uses_answers(run: Run) -> bool:
    try:
        analysis = find_analysis(run.parameters["analysis"])
        if analysis.uses_answers:
            return True
        return bool(analysis.reads_answers_under(run.study, analysis.options.model_validate(run.parameters["options"])))
    except (InputError, ValidationError):
        # Its plug-in is gone or has changed, so there is no telling.
        return True


def _names(table: Artifact, rater: Rater) -> bool:
    try:
        return bool(read_frame(table).isin([rater.name]).any(axis=None))
    except InputError:
        return False
