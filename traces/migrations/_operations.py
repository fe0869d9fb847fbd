"""Operations for migrations. Released migrations use them, so never change what one does."""

from typing import Any

from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.operations.base import Operation
from django.db.migrations.state import ProjectState
from django.db.models import Field


class AddColumns(Operation):
    """Several `AddField`s, for fields that are nullable or have a `db_default`, in a moment on a table of any size.

    Django would build its models again after each, and on SQLite would copy the table for each that is not nullable.
    """

    def __init__(self, model_name: str, /, **fields: "Field[Any, Any]") -> None:
        self.model_name, self.fields = model_name, fields

    def describe(self) -> str:
        return f"Add {', '.join(self.fields)} to {self.model_name}"

    def state_forwards(self, app_label: str, state: ProjectState) -> None:
        state.models[app_label, self.model_name].fields.update(self.fields)
        state.reload_model(app_label, self.model_name, delay=True)

    def database_forwards(
        self, app_label: str, schema_editor: BaseDatabaseSchemaEditor, from_state: ProjectState, to_state: ProjectState
    ) -> None:
        model: Any = to_state.apps.get_model(app_label, self.model_name)
        for name in self.fields:
            BaseDatabaseSchemaEditor.add_field(schema_editor, model, model._meta.get_field(name))

    def database_backwards(
        self, app_label: str, schema_editor: BaseDatabaseSchemaEditor, from_state: ProjectState, to_state: ProjectState
    ) -> None:
        model: Any = from_state.apps.get_model(app_label, self.model_name)
        for name in self.fields:
            schema_editor.remove_field(model, model._meta.get_field(name))
