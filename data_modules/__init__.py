"""From files to topics."""
