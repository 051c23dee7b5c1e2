from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from studies.api.views import StudyView, checked_body
from studies.members import ROLES, set_role
from studies.models import Role


class MemberSerializer(serializers.Serializer[Any]):
    user = serializers.CharField()
    role = serializers.ChoiceField(list(ROLES), allow_null=True, help_text="Null takes the user out.")


class Members(StudyView):
    pagination_class = None
    filter_backends = []

    @extend_schema(responses=MemberSerializer(many=True))
    def get(self, request: Request, study: str) -> Response:
        """The study's members. Administrators own every study without being listed."""
        members = self.study.memberships.order_by("user__username").values_list("user__username", "role")
        return Response([{"user": user, "role": Role(role).label.lower()} for user, role in members])

    @extend_schema(request=MemberSerializer, responses=MemberSerializer(many=True))
    def post(self, request: Request, study: str) -> Response:
        """Give, change or take away a user's role. For owners."""
        self.require(Role.OWNER)
        member = checked_body(MemberSerializer, request)
        set_role(self.study, member["user"], ROLES.get(member["role"]))
        return self.get(request, study)
