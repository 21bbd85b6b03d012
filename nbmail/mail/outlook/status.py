"""Tell whether an Outlook item is mail, and read its flags."""

from nbmail.mail.flags import Flag, combined
from nbmail.mail.outlook.items import MapiProperties, MapiTag
from nbmail.patterns import regex

_MAIL_CLASS = regex(
    r"(?i)(?:ipm)?\Z|report\.|ipm\.(?:note|post|schedule|sharing|taskrequest|recall|outlook\.recall|microsoft mail)"
)
_MADE_FROM_MAIL = regex(r"(?i)ipm\.(?:appointment|task|ole\.class)")  # these keep their invitation's headers
_OTHER_CLASS = regex(r"(?i)ipm\.(?:appointment|task|contact|distlist|stickynote|activity|ole\.class)")

_READ, _UNSENT = 0x1, 0x8
_ANSWERED_ON_SERVER = 0x200
_FLAGGED = 2
_REPLY, _REPLY_TO_ALL, _FORWARD = 102, 103, 104
_REPLIED_ICON, _FORWARDED_ICON = 0x105, 0x106


def is_mail(item: MapiProperties) -> bool:
    """Tell mail from calendar entries, contacts and the like. A custom form counts if it came over the Internet."""
    item_class = item.text(MapiTag.MESSAGE_CLASS)
    was_delivered = item.data(MapiTag.TRANSPORT_HEADERS) and not _MADE_FROM_MAIL.match(item_class)
    may_have_lost_its_class = item.is_damaged and not _OTHER_CLASS.match(item_class)
    return bool(_MAIL_CLASS.match(item_class) or was_delivered or may_have_lost_its_class)


def flags_of(message: MapiProperties) -> Flag:
    """Return a message's flags (MS-OXOMSG, MS-OXOFLAG)."""
    bits, verb, icon = map(message.number, (MapiTag.MESSAGE_FLAGS, MapiTag.LAST_VERB, MapiTag.ICON))
    is_answered = verb in (_REPLY, _REPLY_TO_ALL) or icon == _REPLIED_ICON
    states = {
        Flag.SEEN: bits & _READ,
        Flag.DRAFT: bits & _UNSENT,
        Flag.STARRED: message.number(MapiTag.FLAG_STATUS) == _FLAGGED,
        Flag.ANSWERED: is_answered or message.number(MapiTag.MESSAGE_STATUS) & _ANSWERED_ON_SERVER,
        Flag.FORWARDED: verb == _FORWARD or icon == _FORWARDED_ICON,
    }
    return combined(flag for flag, is_set in states.items() if is_set)
