"""Following files and folders as they are written."""

from traces.ingest.follow.follower import Follower
from traces.ingest.follow.watching import Watch

__all__ = ["Follower", "Watch"]
