"""History for folders that have none, kept in a git repository of memtui's own. Nothing is put into the folder."""
