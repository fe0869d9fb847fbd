import django.db.models.deletion
from django.db import migrations, models

from traces.migrations._operations import AddColumns


class Migration(migrations.Migration):
    dependencies = [
        ("traces", "0007_following"),
    ]

    operations = [
        AddColumns(
            "node",
            cache_read_tokens=models.BigIntegerField(null=True),
            cache_write_1h_tokens=models.BigIntegerField(null=True),
            cache_write_tokens=models.BigIntegerField(null=True),
            calls_beneath=models.CharField(max_length=36, null=True),
            estimated_cost_usd=models.FloatField(null=True),
            properties=models.TextField(null=True),
            provider=models.TextField(null=True),
            reasoning_tokens=models.BigIntegerField(null=True),
            response_id=models.TextField(null=True),
            tool=models.TextField(null=True),
        ),
        AddColumns(
            "trace",
            amount_counts=models.TextField(null=True),
            cache_read_tokens=models.BigIntegerField(null=True),
            cache_write_1h_tokens=models.BigIntegerField(null=True),
            cache_write_tokens=models.BigIntegerField(null=True),
            estimated_cost_usd=models.FloatField(null=True),
            model_counts=models.TextField(db_default="{}"),
            offers=models.TextField(null=True),
            properties=models.TextField(null=True),
            reasoning_tokens=models.BigIntegerField(null=True),
            tool_count=models.BigIntegerField(db_default=0),
            tool_error_count=models.BigIntegerField(db_default=0),
            unmetered_call_count=models.BigIntegerField(db_default=0),
            unpriced_call_count=models.BigIntegerField(db_default=0),
        ),
        migrations.CreateModel(
            name="Reply",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("digest", models.BigIntegerField()),
                ("end", models.BigIntegerField(null=True)),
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
            options={"indexes": [models.Index(fields=["digest", "end"], name="reply_by_digest")]},
        ),
    ]
