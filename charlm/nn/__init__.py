"""The torch modules and their export. No other part of charlm imports torch."""
