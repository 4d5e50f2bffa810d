"""Asking a chat model for free text, for baselines, judges and annotation."""
