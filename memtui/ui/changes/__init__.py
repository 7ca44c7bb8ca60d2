"""The way from a key to a commit: questions, the preview, and the editor. Loaded when first needed."""
