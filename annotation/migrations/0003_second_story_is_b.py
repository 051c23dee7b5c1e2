"""Version 0.1.0 stored a participant's choice of a pair's second story as "tie", which their pages do not offer."""

from typing import Any

from django.db import migrations
from django.db.models import Exists, OuterRef


def correct_ties(apps: Any, editor: Any) -> None:
    on_a_page = apps.get_model("annotation", "Assignment").objects.filter(
        item=OuterRef("item"), participation__rater=OuterRef("rater"), state__in=["answered", "surplus"]
    )
    comparisons = apps.get_model("annotation", "Question").objects.filter(spec__type="comparison", imported=False)
    ties = apps.get_model("annotation", "Answer").objects.filter(question__in=comparisons, value="tie")
    ties.filter(Exists(on_a_page)).update(value="B")


class Migration(migrations.Migration):
    dependencies = [("annotation", "0002_task_last_spec")]
    operations = [migrations.RunPython(correct_ties, migrations.RunPython.noop)]
