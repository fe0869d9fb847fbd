"""The tables. Only `traces.store` reads and writes those of traces."""

from traces.models.access import *  # noqa: F403
from traces.models.producers import *  # noqa: F403
from traces.models.traces import Node, Project, Record, Tombstone, Trace

__all__ = ["Node", "Project", "Record", "Tombstone", "Trace"]
