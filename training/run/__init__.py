"""`train`: from files of text to a checkpoint folder."""
