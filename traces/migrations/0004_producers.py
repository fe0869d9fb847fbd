import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("traces", "0003_access"),
    ]

    operations = [
        migrations.CreateModel(
            name="Producer",
            fields=[
                ("key", models.CharField(max_length=36, primary_key=True, serialize=False)),
                ("name", models.TextField()),
                ("transport", models.TextField()),
                ("address", models.TextField()),
                ("events", models.BigIntegerField(default=0)),
                ("last_seen", models.BigIntegerField(default=0)),
                ("connected_until", models.BigIntegerField(default=0)),
                ("refusal_count", models.BigIntegerField(default=0)),
                ("refusals", models.JSONField(default=list)),
                (
                    "project",
                    models.ForeignKey(
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="traces.project",
                    ),
                ),
            ],
        ),
    ]
