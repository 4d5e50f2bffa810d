"""Saving, loading and exporting a trained summarizer."""
