"""Read the name that a mailing list gives itself."""

import functools
import re

from nbmail.mail.headers import unfolded
from nbmail.mail.message import Message
from nbmail.mail.text import decode_header
from nbmail.patterns import regex

_LONGEST_HEADER, _LONGEST_NAME = 1000, 120
_NO_NAME = regex(r"[\W\d]*|[0-9a-f]{20,}mc list|mc-list")
"""What senders of newsletters write where the name belongs: a number, or Mailchimp's code."""


def list_name(message: Message) -> str:
    """Return the phrase in List-Id (RFC 2919). A newsletter without one goes by its sender's name."""
    if not message.envelope.list_id:
        return ""
    phrase = _phrase(message.first_value(b"list-id")[:_LONGEST_HEADER], message.charset)
    return (phrase or ("" if message.discussion_list else message.sender_name))[:_LONGEST_NAME]


@functools.lru_cache(maxsize=256)  # all of a list's mail has the same header
def _phrase(value: bytes, charset: bytes) -> str:
    phrase = decode_header(unfolded(value.rpartition(b"<")[0]), charset)
    if phrase.startswith('"') and phrase.endswith('"'):
        phrase = re.sub(r"\\(.)", r"\1", phrase[1:-1]).strip()
    return "" if _NO_NAME.fullmatch(phrase) else phrase
