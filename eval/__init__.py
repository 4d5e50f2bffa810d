"""The DTELS metrics and their reports. They score timelines and know no summarizer."""
