"""Documents as rows of tokens to learn from."""
