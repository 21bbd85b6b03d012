"""The Thunderbird add-on's side in Python."""
