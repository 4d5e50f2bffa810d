"""The check on written lines: whether one says only what its sources say."""
