"""From a folder in a known layout to topics with references."""
