"""The environments: thin shells over `Room`, the one stepping path."""
