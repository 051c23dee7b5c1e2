"""Indexes for finding stories. Those of `generation.search` are no models, so neither backups nor bundles hold them.

A later migration that rebuilds SQLite's story table drops these triggers, and must create them again.
"""

from typing import Any

from django.db import DatabaseError, migrations, models, transaction

COLUMNS = ("text", "levels")
# FTS5 knows Unicode 6.1, and would take later marks, currency signs and emoji for part of the next word.
SYMBOLS = ((0x2060, 0x206F), (0x20A0, 0x20CF), (0x2300, 0x2BFF), (0x1F300, 0x1FAFF))
SEPARATORS = "".join(chr(code) for first, last in SYMBOLS for code in range(first, last + 1))


def sqlite_index(column: str) -> list[str]:
    index = f"story_{column}"
    add = f"INSERT INTO {index}(rowid, {column}) VALUES (new.id, new.{column});"
    remove = f"INSERT INTO {index}({index}, rowid, {column}) VALUES ('delete', old.id, old.{column});"
    return [
        f"CREATE VIRTUAL TABLE {index} USING fts5({column}, content=generation_story, content_rowid=id, "
        f"tokenize='unicode61 remove_diacritics 0 separators {SEPARATORS}', detail=none, columnsize=0)",
        f"CREATE TRIGGER {index}_added AFTER INSERT ON generation_story BEGIN {add} END",
        f"CREATE TRIGGER {index}_removed AFTER DELETE ON generation_story BEGIN {remove} END",
        f"CREATE TRIGGER {index}_changed AFTER UPDATE OF {column} ON generation_story BEGIN {remove} {add} END",
        f"INSERT INTO {index}({index}) VALUES ('rebuild')",
    ]


def create_indexes(apps: Any, editor: Any) -> None:
    if editor.connection.vendor == "sqlite":
        for column in COLUMNS:
            for statement in sqlite_index(column):
                editor.execute(statement)
        return
    try:
        with transaction.atomic(editor.connection.alias):
            editor.execute("CREATE EXTENSION IF NOT EXISTS pg_trgm")
    except DatabaseError:
        return  # a server without the extension finds the same stories, by reading them all
    for column in COLUMNS:
        editor.execute(f"CREATE INDEX story_{column} ON generation_story USING gin (lower({column}::text) gin_trgm_ops)")


def drop_indexes(apps: Any, editor: Any) -> None:
    for column in COLUMNS:
        if editor.connection.vendor == "sqlite":
            for event in ("added", "removed", "changed"):
                editor.execute(f"DROP TRIGGER IF EXISTS story_{column}_{event}")
            editor.execute(f"DROP TABLE IF EXISTS story_{column}")
        else:
            editor.execute(f"DROP INDEX IF EXISTS story_{column}")


class Migration(migrations.Migration):
    dependencies = [("generation", "0001_initial")]
    operations = [
        migrations.AddIndex("story", models.Index(fields=["study", "status"], name="stories_by_status")),
        migrations.RunPython(create_indexes, drop_indexes),
    ]
