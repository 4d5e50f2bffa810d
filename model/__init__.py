"""The method: date, merge, write. Start at `decoder.py`."""
