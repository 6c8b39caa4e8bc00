"""The proof in a reply: read, checked and drawn."""
