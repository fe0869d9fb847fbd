from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("traces", "0005_node_summary"),
    ]

    operations = [
        migrations.AddField(
            model_name="share",
            name="orphans",
            field=models.JSONField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="tombstone",
            name="needed_until",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="tombstone",
            name="version",
            field=models.BigIntegerField(null=True),
        ),
    ]
