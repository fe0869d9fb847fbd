from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("traces", "0008_usage_and_properties"),
    ]

    operations = [
        migrations.AddField(
            model_name="trace",
            name="job",
            field=models.TextField(null=True),
        ),
        migrations.AddField(
            model_name="trace",
            name="outcome",
            field=models.TextField(null=True),
        ),
    ]
