"""Publishing checkpoints and deploying the Space."""
