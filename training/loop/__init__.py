"""A training run: batches, optimisers, the loop, and the state that lets it resume."""
