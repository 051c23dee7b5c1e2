from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("annotation", "0001_initial")]
    operations = [
        migrations.AddField(
            "task",
            "last_spec",
            models.JSONField(blank=True, default=dict, help_text="What it was when the study file dropped it."),
        )
    ]
