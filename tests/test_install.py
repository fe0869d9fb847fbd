"""The package, installed outside the checkout."""

import re
import subprocess
import sys
import zipfile

import pytest

from tests.support.corpus import ROOT, capture


@pytest.fixture
def installed(tmp_path, make_site):
    """A site whose commands run from an unpacked wheel. The dependencies are those of the tests."""
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path / "dist"]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    [wheel] = (tmp_path / "dist").iterdir()
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "packages")
    [entry_points] = (tmp_path / "packages").glob("*.dist-info/entry_points.txt")
    module, function = re.search(r"relay-web = (.+):(.+)", entry_points.read_text()).groups()
    script = tmp_path / "packages" / "relay-web"
    script.write_text(f"import {module}\nassert {module}.__file__.startswith({str(tmp_path)!r})\n{module}.{function}()")
    site = make_site(migrated=False)
    site.command = lambda *arguments: [sys.executable, str(script), *map(str, arguments)]
    return site


def test_a_wheel_serves_the_pages_their_assets_and_a_trace(installed):
    server = installed.serve(capture("marks"))
    assets = re.findall(r'(?:src|href)="(/static/[^"]+)"', server.http.get("/").text)
    assert len(assets) >= 2
    assert [server.http.get(asset).status_code for asset in assets] == [200] * len(assets)
    [trace] = server.api.traces()
    assert trace["mark_count"] == 12
    assert installed.run("export", trace["id"], "--format", "html").stdout.startswith("<!doctype html>")
