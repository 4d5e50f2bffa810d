"""Cleaning, splitting and comparing text, and reading the dates and granularities in it."""
