"""Accuracy, speed and memory, beside bogofilter. Run `python -m benchmarks --help`."""
