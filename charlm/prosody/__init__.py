"""The rules of verse, the rhyme book, and the checker. None of it needs a model."""
