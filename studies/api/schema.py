"""Adds what all routes share to the OpenAPI schema."""

import re
from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema
from rest_framework.serializers import FileField

ERRORS = {
    "400": "Bad input",
    "401": "No valid token",
    "403": "Your role in the study does not allow this",
    "404": "No such thing, or you are no member of its study",
    "409": "It cannot be done now",
    "415": "The body is not of a type that this route reads",
    "429": "Too many requests; see Retry-After",
}
ERROR = {
    "type": "object",
    "properties": {"detail": {"type": "string"}, "line": {"type": "integer", "nullable": True}},
    "required": ["detail"],
}
NAME = "^[A-Za-z0-9_-]+$"
TEXT = r"^[^\x00]*$"
NEVER_BLANK = ("page_size", "excluded", "surplus", "panel")
"""Any other parameter that is left blank counts as not given."""


class Schema(AutoSchema):
    def get_operation_id(self) -> str:
        return re.sub(r"[\W_]+", "_", super().get_operation_id())

    def get_summary(self) -> str:
        return self.get_description().partition(". ")[0].removesuffix(".").replace("`", "")

    def get_tags(self) -> list[str]:
        """A study's routes are grouped by the next part of their path."""
        return [re.sub(r"^/api/v1/(?:studies/\{study\}/(?=\w))?(\w+).*", r"\1", self.path)]

    def _map_basic_serializer(self, serializer: Any, direction: Any) -> Any:
        """`checked` refuses a field that it does not know."""
        schema = super()._map_basic_serializer(serializer, direction)
        closed = direction == "request" and not getattr(serializer, "takes_other_fields", False)
        return schema | {"additionalProperties": False} if closed else schema

    def _map_serializer_field(self, field: Any, *args: Any, **kwargs: Any) -> Any:
        schema = super()._map_serializer_field(field, *args, **kwargs)
        return schema | {"minLength": 1} if isinstance(field, FileField) else schema

    def _get_parameters(self) -> Any:
        parameters = super()._get_parameters()
        for parameter in parameters:
            if parameter["in"] == "path" and parameter["name"] in ("study", "task"):
                parameter["schema"] = {"type": "string", "pattern": NAME}
            elif parameter["in"] == "query" and parameter["schema"] == {"type": "string"}:
                parameter["schema"] = {"type": "string", "pattern": TEXT}
            elif parameter["in"] == "query" and parameter["name"] not in NEVER_BLANK:
                parameter["allowEmptyValue"] = True
        return parameters

    def get_operation(self, *args: Any, **kwargs: Any) -> Any:
        operation = super().get_operation(*args, **kwargs)
        for status, description in ERRORS.items() if operation else ():
            response = {"description": description, "content": {"application/json": {"schema": ERROR}}}
            operation["responses"].setdefault(status, response)  # type: ignore[index]
        return operation


class TokenScheme(OpenApiAuthenticationExtension):
    target_class = "studies.api.authentication.TokenAuthentication"
    name = "token"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "apiKey", "in": "header", "name": "Authorization", "description": "`Token YOUR-TOKEN`"}
