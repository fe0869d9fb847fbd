import django.db.models.deletion
from django.db import migrations, models

from traces.migrations._operations import AddColumns


class Migration(migrations.Migration):
    dependencies = [
        ("traces", "0012_root_statement"),
    ]

    operations = [
        AddColumns(
            "trace",
            text_version=models.BigIntegerField(db_default=0),
            text_epoch=models.BigIntegerField(null=True),
            text_resets=models.BigIntegerField(null=True),
        ),
        migrations.AddIndex(
            model_name="trace",
            index=models.Index(
                condition=models.Q(("text_version__lt", models.F("version"))),
                fields=["received", "id"],
                name="trace_lacks_text",
            ),
        ),
        migrations.CreateModel(
            name="TextPiece",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                (
                    "project",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="traces.project",
                    ),
                ),
                ("trace_id", models.BigIntegerField()),
                ("first", models.BigIntegerField()),
                ("last", models.BigIntegerField()),
                ("node_count", models.IntegerField()),
                ("letter_count", models.BigIntegerField()),
                ("words", models.BinaryField(null=True)),
                ("holders", models.BinaryField()),
                ("text", models.BinaryField()),
            ],
            options={"indexes": [models.Index(fields=["trace_id"], name="text_by_trace")]},
        ),
    ]
