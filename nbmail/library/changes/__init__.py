"""Change labels, categories, rules and settings. Every change is saved by `commit.commit`."""
