"""What producers send: plain ASGI endpoints, followed files and the sample run."""
