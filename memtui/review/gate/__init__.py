"""Makes reflections wait for approval: git hooks save each one and take its merge back."""
