"""Notes, labels and scores."""
