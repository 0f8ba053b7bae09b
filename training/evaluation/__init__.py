"""How well a model does: its loss, and models side by side."""
