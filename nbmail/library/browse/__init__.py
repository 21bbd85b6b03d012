"""What the front ends show: the snapshot of the mail, and views of it."""
