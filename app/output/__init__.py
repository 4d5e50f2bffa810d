"""Timelines with their sources, as text, tables and pages."""
