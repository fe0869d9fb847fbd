"""Channels consumers for viewers."""
