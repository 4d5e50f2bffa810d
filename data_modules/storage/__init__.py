"""Files that dtels reads and writes safely: predictions and caches."""
