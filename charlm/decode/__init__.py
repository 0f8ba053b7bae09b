"""The one decode loop, with its context and its sampler."""
