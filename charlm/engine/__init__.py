"""The fast form of a Transformer: exported from its torch module, cached, and run."""
