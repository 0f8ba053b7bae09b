"""Writing a poem: the request, the constraint, the beam search and the ranking."""
