"""Corpora, training, evaluation and publishing. Run `python -m training` from a checkout."""
