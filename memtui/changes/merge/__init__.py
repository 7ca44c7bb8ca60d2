"""Merges by facts, so that neighbouring changes do not clash and a true clash is a plain question."""
