from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("traces", "0002_default_project")]

    operations = [
        migrations.RenameField("node", "labels", "run_facts"),
        migrations.RenameField("trace", "labels", "run_facts"),
    ]
