"""From reports to events, and from events to nodes."""
