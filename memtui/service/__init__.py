"""Each thing that a person can ask or do, once. The front ends parse, draw and call this."""
