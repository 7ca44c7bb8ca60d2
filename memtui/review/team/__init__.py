"""Decisions, pins and refusals that several people share through the remote."""
