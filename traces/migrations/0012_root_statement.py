from django.db import migrations, models

from traces.migrations._operations import AddColumns


class Migration(migrations.Migration):
    dependencies = [
        ("traces", "0011_projection_stamp"),
    ]

    operations = [AddColumns("trace", replaced=models.TextField(null=True), statement=models.TextField(null=True))]
