"""From a table in any common format to articles."""
