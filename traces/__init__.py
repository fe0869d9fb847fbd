"""The Django app that reads, stores and serves traces."""
