"""The Overview: every memory on this machine, worst first."""
