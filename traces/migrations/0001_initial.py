import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Project",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.SlugField(max_length=64, unique=True)),
                ("tag", models.CharField(editable=False, max_length=8, unique=True)),
                ("counter", models.BigIntegerField(default=0, editable=False)),
            ],
        ),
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
        migrations.CreateModel(
            name="Token",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                (
                    "scope",
                    models.CharField(
                        choices=[("ingest", "Ingest"), ("read", "Read"), ("write", "Write")], max_length=16
                    ),
                ),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                ("hint", models.CharField(editable=False, max_length=16)),
                ("created", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("last_used", models.DateTimeField(editable=False, null=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tokens", to="traces.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Node",
            fields=[
                ("input_tokens", models.BigIntegerField(null=True)),
                ("output_tokens", models.BigIntegerField(null=True)),
                ("cached_tokens", models.BigIntegerField(null=True)),
                ("cost_usd", models.FloatField(null=True)),
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("key", models.CharField(max_length=36)),
                ("trace_id", models.BigIntegerField()),
                ("parent_id", models.BigIntegerField(null=True)),
                ("version", models.BigIntegerField()),
                ("kind", models.TextField()),
                ("name", models.TextField()),
                ("category", models.TextField(null=True)),
                ("start", models.BigIntegerField(null=True)),
                ("end", models.BigIntegerField(null=True)),
                ("at", models.BigIntegerField()),
                ("position", models.BigIntegerField()),
                ("status", models.TextField()),
                ("flags", models.IntegerField()),
                ("model", models.TextField(null=True)),
                ("severity", models.TextField(null=True)),
                ("role", models.TextField(null=True)),
                ("parent_key", models.CharField(max_length=36, null=True)),
                ("anchor", models.CharField(max_length=36, null=True)),
                ("group", models.CharField(max_length=36, null=True)),
                ("session", models.TextField(null=True)),
                ("labels", models.TextField(null=True)),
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
                    models.Index(fields=["trace_id", "version"], name="node_by_trace"),
                    models.Index(
                        condition=models.Q(("anchor__isnull", False)),
                        fields=["anchor", "project", "kind", "at"],
                        name="node_waiting",
                    ),
                    models.Index(
                        condition=models.Q(("group__isnull", False)), fields=["group", "project"], name="node_by_group"
                    ),
                    models.Index(
                        condition=models.Q(("kind", "scope"), ("parent_id", None)),
                        fields=["trace_id"],
                        name="node_top_scopes",
                    ),
                    models.Index(condition=models.Q(("kind", "mark")), fields=["parent_id"], name="node_marks"),
                ],
                "constraints": [models.UniqueConstraint(fields=("key", "project"), name="node_by_key")],
            },
        ),
        migrations.CreateModel(
            name="Member",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "role",
                    models.CharField(
                        choices=[("viewer", "Viewer"), ("editor", "Editor"), ("owner", "Owner")], max_length=16
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="members", to="traces.project"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("project", "user"), name="member_once")],
            },
        ),
        migrations.CreateModel(
            name="Record",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("key", models.CharField(max_length=36)),
                ("form", models.TextField()),
                ("slot", models.TextField()),
                ("source", models.BigIntegerField()),
                ("context", models.TextField(null=True)),
                ("packed", models.SmallIntegerField()),
                ("body", models.BinaryField()),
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
                "indexes": [models.Index(fields=["key", "project"], name="record_by_key")],
            },
        ),
        migrations.CreateModel(
            name="Share",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=36)),
                ("token", models.CharField(editable=False, max_length=64, unique=True)),
                ("created", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("created_by", models.CharField(blank=True, editable=False, max_length=150)),
                ("expires", models.DateTimeField(blank=True, null=True)),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="shares",
                        to="traces.project",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["project", "key"], name="share_by_key")],
            },
        ),
        migrations.CreateModel(
            name="Tombstone",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=36)),
                ("root", models.CharField(max_length=36)),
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
                "indexes": [models.Index(fields=["project", "root"], name="tombstone_by_root")],
                "constraints": [models.UniqueConstraint(fields=("project", "key"), name="tombstone_by_key")],
            },
        ),
        migrations.CreateModel(
            name="Trace",
            fields=[
                ("input_tokens", models.BigIntegerField(null=True)),
                ("output_tokens", models.BigIntegerField(null=True)),
                ("cached_tokens", models.BigIntegerField(null=True)),
                ("cost_usd", models.FloatField(null=True)),
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("version", models.BigIntegerField()),
                ("epoch", models.BigIntegerField()),
                ("received", models.BigIntegerField()),
                ("live_until", models.BigIntegerField()),
                ("pinned", models.BooleanField()),
                ("custom_name", models.TextField(null=True)),
                ("root", models.CharField(max_length=36)),
                ("root_name", models.TextField()),
                ("root_status", models.TextField()),
                ("root_start", models.BigIntegerField(null=True)),
                ("root_end", models.BigIntegerField(null=True)),
                ("at", models.BigIntegerField()),
                ("session", models.TextField(null=True)),
                ("agent", models.TextField(null=True)),
                ("task", models.TextField(null=True)),
                ("reward", models.FloatField(null=True)),
                ("exception", models.TextField(null=True)),
                ("prompt", models.TextField(null=True)),
                ("prompt_order", models.TextField()),
                ("first", models.BigIntegerField(null=True)),
                ("last", models.BigIntegerField(null=True)),
                ("node_count", models.BigIntegerField()),
                ("mark_count", models.BigIntegerField()),
                ("error_count", models.BigIntegerField()),
                ("open_count", models.BigIntegerField()),
                ("call_count", models.BigIntegerField()),
                ("model_names", models.TextField()),
                ("labels", models.TextField(null=True)),
                ("folded", models.TextField()),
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
                    models.Index(fields=["received", "id"], name="trace_by_arrival"),
                    models.Index(
                        condition=models.Q(("session__isnull", False)),
                        fields=["session", "at"],
                        name="trace_by_session",
                    ),
                ],
            },
        ),
    ]
