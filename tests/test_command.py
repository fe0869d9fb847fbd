import re

from django.core.management import get_commands

from relay_web import __version__


def test_the_help_names_each_of_the_products_commands(site):
    listed = set(re.findall(r"^  (\w+)  ", site.run("--help").stdout, re.MULTILINE))
    assert listed == {name for name, app in get_commands().items() if app == "traces"} - {"runserver"}


def test_the_version_is_the_products_and_not_djangos(site):
    assert site.run("--version").stdout.strip() == __version__
