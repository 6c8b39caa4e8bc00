"""One folder per paper, and the reading of files and replies that they share."""
