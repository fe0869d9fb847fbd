from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("traces", "0004_gaps")]

    operations = [migrations.AddField("node", "summary", models.TextField(null=True))]
