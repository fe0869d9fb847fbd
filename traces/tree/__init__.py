"""The vocabulary of a trace, and its logic. No Django."""
