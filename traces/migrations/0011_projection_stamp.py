from django.db import migrations, models

from traces.migrations._operations import AddColumns


class Migration(migrations.Migration):
    dependencies = [
        ("traces", "0010_origins"),
    ]

    operations = [
        AddColumns(
            "trace",
            ancestry_ids=models.TextField(null=True),
            checkpoint=models.TextField(null=True),
            projection=models.IntegerField(db_default=0),
        ),
        migrations.AddIndex(model_name="trace", index=models.Index(fields=["projection"], name="trace_by_projection")),
        migrations.AddIndex(
            model_name="trace",
            index=models.Index(
                condition=models.Q(("ancestry_ids__isnull", False)),
                fields=["project", "last"],
                name="trace_with_ancestry",
            ),
        ),
    ]
