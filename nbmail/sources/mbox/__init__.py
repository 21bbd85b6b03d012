"""Read mbox files, and the indexes that Thunderbird keeps beside them."""
