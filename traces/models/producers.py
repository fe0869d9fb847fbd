"""Who has been sending events."""
