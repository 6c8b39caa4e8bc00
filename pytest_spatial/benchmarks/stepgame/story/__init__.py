"""From a story's text to its facts, and from those to its answer."""
