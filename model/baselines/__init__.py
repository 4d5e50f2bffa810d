"""The methods that the DTELS paper compares, written from their descriptions."""
