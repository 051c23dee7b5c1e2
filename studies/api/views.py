"""The base of every route under a study."""

from collections.abc import Container, Iterable
from typing import Any, TypeVar

from django.core.files.uploadedfile import UploadedFile
from django.http import HttpResponseBase, QueryDict, StreamingHttpResponse
from django.utils.http import content_disposition_header
from rest_framework.exceptions import NotFound, PermissionDenied
from rest_framework.generics import GenericAPIView
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.serializers import BooleanField, CharField, FloatField, IntegerField, ListField, Serializer

from studies.access import has_role, studies_of
from studies.errors import InputError, suggestion
from studies.models import Role, Study

S = TypeVar("S", bound=Serializer[Any])
_JSON_TYPES: dict[type, tuple[tuple[type, ...], str]] = {
    BooleanField: ((bool,), "true or false"),
    CharField: ((str,), "text, in quotes"),
    FloatField: ((int, float), "a number"),
    IntegerField: ((int, float), "a number"),
}


class StudyView(GenericAPIView[Any]):
    """Viewers may read, and editors write. To anyone else the study does not exist."""

    study: Study

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        study = studies_of(request.user).filter(name=kwargs["study"]).first()
        if study is None:
            raise NotFound(f"You are a member of no study named '{kwargs['study']}'.")
        self.study = study
        if request.method not in SAFE_METHODS:
            self.require(Role.EDITOR)

    def require(self, role: Role) -> None:
        if not has_role(self.request.user, self.study, role):
            raise PermissionDenied(f"This needs the role {role.label.lower()} in the study.")


class CommaList(CharField):
    """Names separated by commas. A form may also repeat the field, as `requests` does with a list."""

    def get_value(self, dictionary: Any) -> Any:
        parts = dictionary.getlist(str(self.field_name)) if isinstance(dictionary, QueryDict) else []
        return ",".join(parts) if parts[1:] and all(type(p) is str for p in parts) else super().get_value(dictionary)


def checked_body(serializer: type[S], request: Request) -> dict[str, Any]:
    refuse_in_address(request, serializer().fields)
    return checked(serializer, request.data)


def refuse_in_address(request: Request, names: Container[str]) -> None:
    """Ignored, `?dry_run=true` would store a file, and `?budget=5` would spend without a limit."""
    for name in request.query_params:
        if name in names:
            raise InputError(f"{name}: goes in the body of the request, not in its address")


def checked(serializer: type[S], data: Any, *, others: bool = False) -> dict[str, Any]:
    """Unless `others` are welcome, a body's unknown field is an error: a misspelt `budget` must not mean none."""
    form = serializer(data=data)
    form.is_valid(raise_exception=True)
    is_json = not isinstance(data, QueryDict)
    for name, field in () if is_json else form.fields.items():
        if len(data.getlist(name)) > 1 and not isinstance(field, ListField | CommaList):
            raise InputError(f"{name}: give it only once")
    for name, value in data.items() if is_json or any(isinstance(v, UploadedFile) for v in data.values()) else ():
        if name not in form.fields and not others:
            raise InputError(f"unknown field {name!r}. {suggestion(name, form.fields)}")
        if is_json and name in form.fields:
            _check_type(name, form.fields[name], value)
    return form.validated_data


def _check_type(name: str, field: Any, value: Any) -> None:
    """A serializer alone would take `true` for a budget of one dollar."""
    for kind, (types, words) in _JSON_TYPES.items():
        if isinstance(field, kind) and value is not None and type(value) not in types:
            raise InputError(f"{name}: must be {words}")
    for part in value if isinstance(field, ListField) and isinstance(value, list) else ():
        _check_type(name, field.child, part)


def download(content: Iterable[bytes], name: str, content_type: str, *, inline: bool = False) -> HttpResponseBase:
    disposition = str(content_disposition_header(not inline, name))
    return StreamingHttpResponse(content, content_type=content_type, headers={"Content-Disposition": disposition})
