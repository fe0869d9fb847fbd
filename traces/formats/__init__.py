"""Bytes to records and back. No Django."""
