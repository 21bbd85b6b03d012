"""Train, use, explain and measure the model."""
