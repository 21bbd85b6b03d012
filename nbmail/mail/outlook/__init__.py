"""Turn Outlook's messages into MIME.

A message's id is a digest of what is written here, so a change to those bytes parts the user's labels from their mail.
Hence nothing here asks `email`, `mimetypes`, the locale or the clock, whose answers vary.
"""
