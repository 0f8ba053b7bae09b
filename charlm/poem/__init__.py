"""Regulated verse (近体诗): its rules, a checker, and a generator that keeps to them."""
