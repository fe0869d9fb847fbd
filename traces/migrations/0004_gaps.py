from django.db import migrations, models

from traces.migrations._operations import AddColumns


class Migration(migrations.Migration):
    dependencies = [
        ("traces", "0003_run_facts"),
    ]

    operations = [AddColumns("trace", fed_by=models.BigIntegerField(null=True), gaps=models.TextField(null=True))]
