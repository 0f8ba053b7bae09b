"""Scripts and punctuation, bytes into text, and messages and errors in two languages."""
