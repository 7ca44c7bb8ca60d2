"""Makes an agent's changes wait for approval: hooks save each one and take it out of the memory."""
