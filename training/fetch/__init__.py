"""`fetch`: the default corpora from their pinned sources, or a book from its table of contents."""
