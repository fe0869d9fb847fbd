from importlib import import_module

from django.apps import AppConfig


class TracesConfig(AppConfig):
    name = "traces"
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        import_module("traces.store.analyser.work")  # it listens for traces that are asked for
