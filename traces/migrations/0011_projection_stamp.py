from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("traces", "0010_origins"),
    ]

    operations = [
        migrations.AddField(
            model_name="trace",
            name="ancestry_ids",
            field=models.TextField(null=True),
        ),
        migrations.AddField(
            model_name="trace",
            name="checkpoint",
            field=models.TextField(null=True),
        ),
        migrations.AddField(
            model_name="trace",
            name="projection",
            field=models.IntegerField(db_default=0),
        ),
        migrations.AddIndex(
            model_name="trace",
            index=models.Index(fields=["projection"], name="trace_by_projection"),
        ),
        migrations.AddIndex(
            model_name="trace",
            index=models.Index(
                condition=models.Q(("ancestry_ids__isnull", False)),
                fields=["project", "last"],
                name="trace_with_ancestry",
            ),
        ),
    ]
