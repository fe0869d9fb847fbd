"""Fuzzers, run by hand. Each fault that they find becomes a test."""
