"""A result about words goes out of date with new ratings only if ratings are its target."""

from django.db.models import Q

from analysis.running import answers_mark
from analysis.words.options import AttributionOptions, MarkedOptions
from annotation.models import Question
from studies.models import Study


def ratings_mark(study: Study, options: AttributionOptions | MarkedOptions) -> object:
    return answers_mark(study) if targets_ratings(study, options) else None


def targets_ratings(study: Study, options: AttributionOptions | MarkedOptions) -> bool:
    name = options.by if isinstance(options, MarkedOptions) else options.target
    return Question.objects.filter(Q(key=name) | Q(key=name.partition(".")[2]), task__study=study).exists()
