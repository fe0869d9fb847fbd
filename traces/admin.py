"""Django's admin, in team mode: accounts, and an overview of who has access to what."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from traces.models.access import Member, Share, Token

admin.site.site_header = admin.site.site_title = "Relay Trace Explorer"


@admin.register(Member)
class MemberAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    list_display = ["user", "project", "role"]
    list_filter = ["project", "role"]
    search_fields = ["user__username"]


class RevocableAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """Made elsewhere. Here they are looked at, and revoked by deleting them."""

    list_filter = ["project"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


@admin.register(Token)
class TokenAdmin(RevocableAdmin):
    list_display = ("name", "project", "scope", "hint", "created", "last_used")
    fields = list_display


@admin.register(Share)
class ShareAdmin(RevocableAdmin):
    list_display = ("key", "project", "created_by", "created", "expires")
    fields = list_display
