"""From files as people have them to clean documents."""
