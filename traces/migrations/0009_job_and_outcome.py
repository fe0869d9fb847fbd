from django.db import migrations, models

from traces.migrations._operations import AddColumns


class Migration(migrations.Migration):
    dependencies = [
        ("traces", "0008_usage_and_properties"),
    ]

    operations = [AddColumns("trace", job=models.TextField(null=True), outcome=models.TextField(null=True))]
