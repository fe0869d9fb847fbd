import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("traces", "0013_search_text")]

    operations = [
        migrations.CreateModel(
            name="Tally",
            fields=[
                ("input_tokens", models.BigIntegerField(null=True)),
                ("output_tokens", models.BigIntegerField(null=True)),
                ("cached_tokens", models.BigIntegerField(null=True)),
                ("cost_usd", models.FloatField(null=True)),
                ("cache_read_tokens", models.BigIntegerField(null=True)),
                ("cache_write_tokens", models.BigIntegerField(null=True)),
                ("cache_write_1h_tokens", models.BigIntegerField(null=True)),
                ("reasoning_tokens", models.BigIntegerField(null=True)),
                ("estimated_cost_usd", models.FloatField(null=True)),
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("trace_id", models.BigIntegerField()),
                ("block", models.BigIntegerField()),
                ("version", models.BigIntegerField()),
                ("digest", models.BigIntegerField()),
                ("kind", models.TextField()),
                ("name", models.TextField()),
                ("category", models.TextField(null=True)),
                ("tool", models.TextField(null=True)),
                ("model", models.TextField(null=True)),
                ("status", models.TextField()),
                ("severity", models.TextField(null=True)),
                ("error_type", models.TextField(null=True)),
                ("flags", models.IntegerField()),
                ("start", models.BigIntegerField(null=True)),
                ("count", models.BigIntegerField()),
                ("error_count", models.BigIntegerField()),
                ("call_count", models.BigIntegerField()),
                ("unpriced_call_count", models.BigIntegerField()),
                ("unmetered_call_count", models.BigIntegerField()),
                ("durations", models.TextField(null=True)),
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
                "indexes": [
                    models.Index(fields=["trace_id", "block"], name="tally_by_trace"),
                    models.Index(fields=["digest"], name="tally_by_digest"),
                ]
            },
        ),
        migrations.AddField(model_name="trace", name="tallied", field=models.BigIntegerField(db_default=0, null=True)),
        migrations.AddIndex(
            model_name="trace",
            index=models.Index(
                condition=models.Q(("tallied__lt", models.F("version"))),
                fields=["received", "id"],
                name="trace_untallied",
            ),
        ),
    ]
