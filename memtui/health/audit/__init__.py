"""An audit: what a model is sent, how its answer is checked, and where its findings are kept."""
