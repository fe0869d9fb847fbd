"""Sample files."""

from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CAPTURES = ROOT / "tests/data/relay"
"""Every export of small runs of the real Relay, by version and scenario."""
PUBLIC = ROOT.parent / "shared/corpus/public"


def capture(scenario, name="atof.jsonl", version="0.11.2"):
    """One capture. `name` may be a pattern that one file matches."""
    [path] = (CAPTURES / version / scenario).glob(name)
    return path


def public(path=""):
    """Other people's files, which are kept outside the project."""
    if not PUBLIC.is_dir():
        pytest.skip("the public corpus is not at ../shared/corpus/public")
    return PUBLIC / path
