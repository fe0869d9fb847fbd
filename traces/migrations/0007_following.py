import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("traces", "0006_bounded_links_and_tombstones"),
    ]

    operations = [
        migrations.CreateModel(
            name="FollowedPath",
            fields=[
                ("key", models.CharField(max_length=36, primary_key=True, serialize=False)),
                ("path", models.TextField()),
                ("readers", models.TextField()),
                ("progress", models.TextField()),
                ("followed_until", models.BigIntegerField()),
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
            options={"abstract": False},
        ),
        migrations.CreateModel(
            name="FollowedFile",
            fields=[
                ("key", models.CharField(max_length=36, primary_key=True, serialize=False)),
                ("state", models.TextField()),
                (
                    "within",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="traces.followedpath",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="FollowedDocument",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("place", models.BigIntegerField()),
                ("path", models.TextField()),
                ("content", models.BigIntegerField()),
                ("source", models.BigIntegerField()),
                ("number", models.IntegerField()),
                ("opening", models.BigIntegerField(null=True)),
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
                    models.Index(fields=["place", "project"], name="document_by_place"),
                    models.Index(fields=["content", "project"], name="document_by_content"),
                    models.Index(fields=["source", "project"], name="document_by_source"),
                ]
            },
        ),
        migrations.CreateModel(
            name="LogPrefix",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.BigIntegerField()),
                ("source", models.BigIntegerField()),
                ("is_last", models.BooleanField()),
                ("is_followed", models.BooleanField()),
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
                    models.Index(fields=["digest", "project"], name="prefix_by_digest"),
                    models.Index(fields=["source", "is_last", "project"], name="prefix_by_source"),
                ]
            },
        ),
    ]
