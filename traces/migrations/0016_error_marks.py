from django.db import migrations, models

from traces.migrations._operations import AddColumns


class Migration(migrations.Migration):
    dependencies = [
        ("traces", "0015_annotations"),
    ]

    operations = [AddColumns("trace", error_mark_count=models.BigIntegerField(db_default=0))]
