from django.contrib import admin

from studies.admin_base import LargeTableAdmin, StudyScopedAdmin
from studies.models import Account, Artifact, Chunk, Run


@admin.register(Run)
class RunAdmin(StudyScopedAdmin):
    list_display = ["title", "study", "status", "message", "created_at", "finished_at"]
    list_filter = ["status", "queue"]
    list_select_related = ["study"]
    fields = ["study", "status", "message", "queue", "parameters", "created_at", "finished_at"]


@admin.register(Chunk)
class ChunkAdmin(LargeTableAdmin):
    study_path = "run__study"
    list_display = ["__str__", "run", "status", "size", "finished", "failed", "worker", "leased_until"]
    list_filter = ["status"]
    list_select_related = ["run"]


@admin.register(Artifact)
class ArtifactAdmin(LargeTableAdmin):
    list_display = ["name", "kind", "study", "run", "size", "created_at"]
    list_filter = ["kind"]
    list_select_related = ["study", "run"]
    exclude = ["file"]


@admin.register(Account)
class AccountAdmin(StudyScopedAdmin):
    list_display = fields = ["study", "most_spent"]
    list_select_related = ["study"]

    @admin.display(description="spent at most (USD)")
    def most_spent(self, account: Account) -> str:
        return f"{account.nanodollars / 1e9:,.4f}"
