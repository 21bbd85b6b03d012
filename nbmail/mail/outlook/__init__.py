"""Turn Outlook's messages into MIME.

A message's id is a digest of what is written here, so any change to those bytes would detach labels from their mail.
That is why nothing here uses `email`, `mimetypes`, the locale or the clock, whose results vary.
"""
