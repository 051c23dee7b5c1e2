"""Indexes for finding stories. That of `generation.search` is no model, so neither backups nor bundles hold it.

A later migration that rebuilds SQLite's story table drops these triggers, and must create them again.
"""

from typing import Any

from django.db import DatabaseError, migrations, models, transaction

ADD = "INSERT INTO story_words(rowid, text) VALUES (new.id, new.text);"
REMOVE = "INSERT INTO story_words(story_words, rowid, text) VALUES ('delete', old.id, old.text);"
CREATE = {
    "sqlite": [
        "CREATE VIRTUAL TABLE story_words USING fts5(text, content=generation_story, content_rowid=id, "
        "tokenize='unicode61 remove_diacritics 0', detail=none, columnsize=0)",
        f"CREATE TRIGGER story_added AFTER INSERT ON generation_story BEGIN {ADD} END",
        f"CREATE TRIGGER story_removed AFTER DELETE ON generation_story BEGIN {REMOVE} END",
        f"CREATE TRIGGER story_changed AFTER UPDATE OF text ON generation_story BEGIN {REMOVE} {ADD} END",
        "INSERT INTO story_words(story_words) VALUES ('rebuild')",
    ],
    "postgresql": ["CREATE INDEX story_trigrams ON generation_story USING gin (lower(text) gin_trgm_ops)"],
}
DROP = {
    "sqlite": [
        *(f"DROP TRIGGER IF EXISTS story_{event}" for event in ("added", "removed", "changed")),
        "DROP TABLE IF EXISTS story_words",
    ],
    "postgresql": ["DROP INDEX IF EXISTS story_trigrams"],
}


def create_index(apps: Any, editor: Any) -> None:
    if editor.connection.vendor == "postgresql":
        try:
            with transaction.atomic(editor.connection.alias):
                editor.execute("CREATE EXTENSION IF NOT EXISTS pg_trgm")
        except DatabaseError:
            return  # a server without the extension finds the same stories, by reading them all
    for statement in CREATE[editor.connection.vendor]:
        editor.execute(statement)


def drop_index(apps: Any, editor: Any) -> None:
    for statement in DROP[editor.connection.vendor]:
        editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("generation", "0001_initial")]
    operations = [
        migrations.AddIndex("story", models.Index(fields=["study", "status"], name="stories_by_status")),
        migrations.RunPython(create_index, drop_index),
    ]
