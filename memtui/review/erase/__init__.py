"""`memtui erase`: takes a text out of the memory, and out of all that memtui stored."""
