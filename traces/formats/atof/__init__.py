"""ATOF, the event format of NeMo Relay."""
