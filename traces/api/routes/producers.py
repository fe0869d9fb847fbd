"""Producers, and the sample run."""

from django.urls import URLPattern

urlpatterns: list[URLPattern] = []
