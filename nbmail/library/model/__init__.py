"""Train and measure the models for spam and for categories."""
