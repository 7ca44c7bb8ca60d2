"""Search by meaning: the embedding model's files, running it, and the vectors that it has made."""
