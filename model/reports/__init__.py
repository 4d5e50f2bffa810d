"""From articles to reports: headlines and dated sentences, and the lines that they can give."""
