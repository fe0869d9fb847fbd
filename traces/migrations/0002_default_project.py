from typing import Any

from django.db import migrations

from traces.tree.identity import project_tag


def make_default_project(apps: Any, schema_editor: Any) -> None:
    apps.get_model("traces", "Project").objects.get_or_create(name="default", tag=project_tag("default"))


class Migration(migrations.Migration):
    dependencies = [("traces", "0001_initial")]
    operations = [migrations.RunPython(make_default_project, migrations.RunPython.noop)]
