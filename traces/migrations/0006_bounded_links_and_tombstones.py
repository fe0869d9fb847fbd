from django.db import migrations, models

from traces.migrations._operations import AddColumns


class Migration(migrations.Migration):
    dependencies = [
        ("traces", "0005_node_summary"),
    ]

    operations = [
        migrations.AddField(model_name="share", name="orphans", field=models.JSONField(editable=False, null=True)),
        AddColumns(
            "tombstone", needed_until=models.BigIntegerField(null=True), version=models.BigIntegerField(null=True)
        ),
    ]
