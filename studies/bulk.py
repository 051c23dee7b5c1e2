"""Inserts many rows several times as fast as `bulk_create`, which builds an object and converts each of its fields."""

import sqlite3
from collections.abc import Iterable, Sequence
from itertools import chain
from operator import attrgetter
from typing import Any

from django.db import connections, models

from studies.tables.writer import batches

_PLAIN = (models.CharField, models.TextField, models.IntegerField, models.FloatField, models.BooleanField)


def is_plain(field: Any) -> bool:
    """Whether Python, JSON and the database all hold this field's values alike."""
    return isinstance(field, (*_PLAIN, models.ForeignKey))


def insert_rows(model: type[models.Model], names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Each row holds the values of `names`, with an id for a foreign key. Other fields get their default."""
    connection, blank = connections["default"], model()
    given: list[Any] = [model._meta.get_field(name) for name in names]
    others = [field for field in model._meta.concrete_fields if field not in given and not field.primary_key]
    defaults = [field.get_db_prep_save(field.pre_save(blank, True), connection) for field in others]
    converted = [(place, field) for place, field in enumerate(given) if not is_plain(field)]

    def stored(row: Sequence[Any]) -> list[Any]:
        values = [*row, *defaults]
        for place, field in converted:
            if values[place] is not None:
                values[place] = field.get_db_prep_save(values[place], connection)
        return values

    quote = connection.ops.quote_name
    columns = [quote(str(field.column)) for field in (*given, *others)]
    _insert(connection, f"{quote(model._meta.db_table)} ({', '.join(columns)})", len(columns), map(stored, rows))


def _insert(connection: Any, into: str, width: int, rows: Iterable[list[Any]]) -> None:
    row = f"({', '.join(['%s'] * width)})"
    with connection.cursor() as cursor:
        if connection.vendor != "sqlite":
            for batch in batches(rows, 2000):
                cursor.executemany(f"INSERT INTO {into} VALUES {row}", batch)
            return
        # Many rows to a statement, as SQLite writes its text index out after each one.
        most = connection.connection.getlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER) // width
        for batch in batches(rows, min(most, 500)):
            cursor.execute(f"INSERT INTO {into} VALUES {', '.join([row] * len(batch))}", list(chain(*batch)))


def insert_objects(model: type[models.Model], objects: Iterable[models.Model]) -> None:
    """As `bulk_create`, except that the objects do not learn their ids."""
    names = [field.attname for field in model._meta.concrete_fields if not field.primary_key]
    insert_rows(model, names, map(attrgetter(*names), objects))
