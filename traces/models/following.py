"""What is known of followed files: how far they were read, and which content belongs to which source."""

from django.db import models

from traces.models.traces import InProject


class FollowedPath(InProject):
    """A file or a folder that was named with `--follow`. Losing this row costs only a second reading."""

    key = models.CharField(max_length=36, primary_key=True)
    """Derived from the project and the path."""
    path = models.TextField()
    readers = models.TextField()
    """Stands for the formats and limits that its files were read with. Under others they are read again."""
    progress = models.TextField()
    """A `Progress`, as JSON."""
    followed_until = models.BigIntegerField()
    """Renewed while it is followed, so that it runs out if the follower is killed."""


class FollowedFile(models.Model):
    key = models.CharField(max_length=36, primary_key=True)
    """Derived from the followed path and the file's name within it."""
    within = models.ForeignKey(FollowedPath, models.CASCADE, db_constraint=False, related_name="+")
    state = models.TextField()
    """The follower's own JSON: the version that was read, and for a log its offset and its reader's state."""


class FollowedDocument(InProject):
    """The document that a followed file last held, and the source that it was stored under. Backups keep it."""

    place = models.BigIntegerField()
    """Stands for the file, and the document's position in it."""
    path = models.TextField()
    content = models.BigIntegerField()
    """The source that an import into an empty store would give it."""
    source = models.BigIntegerField()
    number = models.IntegerField()
    """Tells it from the other documents of its source."""
    opening = models.BigIntegerField(null=True)
    """Set if it was imported before it was followed. Then only a version that opens alike takes its place."""

    class Meta:
        indexes = [
            models.Index(name=f"document_by_{name}", fields=[name, "project"])
            for name in ("place", "content", "source")
        ]


class LogPrefix(InProject):
    """The beginning of a log, up to an event that holds only within its source. Backups keep it."""

    digest = models.BigIntegerField()
    source = models.BigIntegerField()
    is_last = models.BooleanField()
    """No longer beginning of this source is known."""
    is_followed = models.BooleanField()

    class Meta:
        indexes = [
            models.Index(name="prefix_by_digest", fields=["digest", "project"]),
            models.Index(name="prefix_by_source", fields=["source", "is_last", "project"]),
        ]
