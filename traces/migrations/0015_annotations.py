import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import traces.models.annotations


class Migration(migrations.Migration):
    dependencies = [
        ("traces", "0014_tallies"),
    ]

    operations = [
        migrations.AddField(
            model_name="share",
            name="annotations",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.CreateModel(
            name="Annotation",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("uid", models.CharField(default=traces.models.annotations.new_uid, max_length=16, unique=True)),
                ("key", models.CharField(max_length=36)),
                ("on_run", models.BooleanField()),
                ("trace_id", models.BigIntegerField()),
                ("version", models.BigIntegerField()),
                (
                    "kind",
                    models.CharField(choices=[("note", "Note"), ("label", "Label"), ("score", "Score")], max_length=8),
                ),
                ("text", models.TextField()),
                ("value", models.FloatField(null=True)),
                ("author", models.CharField(max_length=150)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                ("edited", models.DateTimeField(null=True)),
                ("edited_by", models.CharField(max_length=150, null=True)),
                ("node_title", models.TextField(null=True)),
                ("node_digests", models.JSONField(null=True)),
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
            ],
            options={
                "indexes": [models.Index(fields=["trace_id", "kind"], name="annotation_by_trace")],
            },
        ),
    ]
