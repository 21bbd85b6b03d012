"""Turn the special forms of plain text into what a reader should see: flowed and enriched text, and invitations."""

import re

from nbmail.mail.text import decode_text
from nbmail.patterns import regex

_FOLD = regex(rb"\r?\n[ \t]")
_ALARM = regex(r"(?ims)^BEGIN:VALARM\s.*?(?:^END:VALARM\s*+|\Z)")
_EVENT = regex(r"(?ims)^BEGIN:V(?:EVENT|TODO)\s.*?(?=^BEGIN:|^END:|\Z)")
_PROPERTY = regex(r'(?m)^([A-Za-z-]++)((?:;(?>"[^"\n]*+"|[^":\n])*+)?):([^\r\n]*+)')
_MOMENT = regex(r"(\d{4})(\d\d)(\d\d)(?:T(\d\d)(\d\d)\d\d(Z?))?")
_ZONE = regex(r'(?i)TZID="?([^";]++)')
_ESCAPE = regex(r"\\(.)")
_ENRICHED_TOKEN = regex(r"<<|<(/?[A-Za-z0-9-]{1,60})>|\n++|[^<\n]++|<")
_ENRICHED_BLOCKS = frozenset("center flushleft flushright flushboth paraindent excerpt nofill paragraph".split())
_RICHTEXT_CHARACTERS = {"lt": "<", "nl": "\n", "np": "\n"}


def unflowed(text: str, delete_space: bool) -> str:
    """Join the lines that format=flowed has broken (RFC 3676). A line that ends in a space goes on in the next."""
    pieces, open_depth = [], None
    for line in text.split("\n"):
        unquoted = line.lstrip(">")
        quotes, content = line.removesuffix(unquoted), unquoted.removeprefix(" ")
        if quotes != open_depth or content == "-- ":
            pieces.append(f"\n{quotes} " if quotes and content else f"\n{quotes}")
        goes_on = content.endswith(" ") and content != "-- "
        pieces.append(content[:-1] if goes_on and delete_space else content)
        open_depth = quotes if goes_on else None
    return "".join(pieces)[1:]


def without_commands(enriched: str) -> str:
    """Return the text of text/enriched (RFC 1896), or of its forerunner text/richtext (RFC 1341)."""
    pieces, depths = ["\n"], {"param": 0, "comment": 0, "nofill": 0}
    for token in _ENRICHED_TOKEN.finditer(enriched.replace("\r\n", "\n")):
        text, command = token[0], (token[1] or "").lower()
        name, is_line_open = command.lstrip("/"), not pieces[-1].endswith("\n")
        if name in depths:
            depths[name] = max(depths[name] + (1 if name == command else -1), 0)
        if command:
            text = "\n" * is_line_open if name in _ENRICHED_BLOCKS else _RICHTEXT_CHARACTERS.get(command, "")
        elif text == "<<":
            text = "<"
        elif text.startswith("\n") and not depths["nofill"]:  # a single line end only wraps the line
            text = text[1:] or " " * is_line_open
        if text and not (depths["param"] or depths["comment"]):
            pieces.append(text)
    return "".join(pieces[1:])


def invitation_text(data: bytes, charset: bytes) -> str:
    """Return each event's title, time, place, organizer and description (RFC 5545), with no labels to translate."""
    calendar = decode_text(_FOLD.sub(b"", data), charset)  # a fold may cut a character
    return "\n\n".join(_event_text(event) for event in _EVENT.findall(_ALARM.sub("", calendar))) or calendar


def _event_text(event: str) -> str:
    properties = {name.upper(): (options, value) for name, options, value in reversed(_PROPERTY.findall(event))}

    def text(name: str) -> str:
        value = properties.get(name, ("", ""))[1]
        return _ESCAPE.sub(lambda escape: "\n" if escape[1] in "nN" else escape[1], value).strip()

    times = " – ".join(_time_text(*properties[name]) for name in ("DTSTART", "DTEND", "DUE") if name in properties)
    organizer = re.sub("(?i)^mailto:", "", text("ORGANIZER"))
    heading = "\n".join(filter(None, (text("SUMMARY"), times, text("LOCATION"), organizer)))
    return f"{heading}\n\n{text('DESCRIPTION')}".strip()


def _time_text(options: str, value: str) -> str:
    if not (moment := _MOMENT.match(value)):
        return value
    year, month, day, hour, minute, is_utc = moment.groups()
    zone = "UTC" if is_utc else named[1] if (named := _ZONE.search(options)) else ""
    return f"{year}-{month}-{day}" + (f" {hour}:{minute} {zone}".rstrip() if hour else "")
