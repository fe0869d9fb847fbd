"""The conversation, marks, metrics and comparison views."""

from django.urls import URLPattern

urlpatterns: list[URLPattern] = []
