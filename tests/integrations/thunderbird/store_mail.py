"""The folders and subjects that store_scenario.py works on."""

FOLDERS = ["Archive", "Emptied", "Renumbered", "Tidied", "Trash"]
EXPORTED = {name: name for name in ("Work", "Work/2024", "Work/2024/Büro", "Only above/工作", "v1.2")}
EXPORTED |= {"#chat": "_chat", "notes.msf": "notes.msf_", "draft~": "draft~_"}
"""Each folder's name, and the one that Thunderbird must show."""
MARKS = ["seen", "junk", "starred", "answered", "forwarded"]
INBOX = ["plain", "deleted", "no id", *MARKS, "moved", "deleted last"]
