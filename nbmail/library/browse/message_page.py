"""Put a message's parts on one page, and say what the reader should know of it."""

from functools import partial

from nbmail.mail.attachments import attached_parts, is_picture
from nbmail.mail.message import MOST_BYTES, MOST_BYTES_AT_ONCE, Message
from nbmail.mail.page.limits import IN_READER, PageLimits
from nbmail.mail.page.links import misleading_links
from nbmail.mail.parts import Part, Use
from nbmail.mail.passages import Passage, passage_of
from nbmail.mail.problems import Fault
from nbmail.mail.safe_html import SafePage
from nbmail.wording import sentences, tr, tr_count

_WITHOUT_BODY = (Fault.ENCRYPTED, Fault.TOO_LARGE, Fault.UNREADABLE_BODY)
_NOT_DRAWN = (b"svg", b"tif", b"hei", b"avif")
_LONGEST_HOST = 60
_MOST_NAMES = 20


def page_of(message: Message, reveals: bool, limits: PageLimits = IN_READER) -> tuple[SafePage, list[str]]:
    """Build the page, with its unused pictures below the text. Also return why any of the message is not on it."""
    pictures = {
        part.content_id.decode("latin-1"): part.payload
        for part in message.parts
        if part.content_id and is_picture(part)
    }
    page, files, is_kept = SafePage(pictures, reveals, limits), attached_parts(message), limits != IN_READER
    passages_of = partial(_whole_passages, message) if is_kept else message.passages
    passages = passages_of(b"text/html")
    _add_passages(page, passages)
    if not (page.has_text or page.pictures.shown):
        shown = {passage.part for passage in passages}
        _add_passages(page, [passage for passage in passages_of(b"text/plain") if passage.part not in shown])
    has_text = page.has_text
    for part in [*files, *_pictures_left_out(message, page, files)] if is_kept else files:
        if is_picture(part) and not any(kind in part.media_type for kind in _NOT_DRAWN):
            page.add_picture(part.filename[:100] or tr("Attached picture"), part.payload)
    notices = [message.problem.sentence] if message.problem else []
    if gone := [part.filename[:100] for part in message.parts if part.use is Use.STUB and part.filename]:
        notices.append(tr("Only a note is left of these files: {names}.", names=", ".join(gone[:_MOST_NAMES])))
    if not has_text and not (message.problem and message.problem.fault in _WITHOUT_BODY):
        notices.append(_reason_for_no_text(page, bool(files)))
    elif page.hides_most_text:
        notices.append(tr("Most of the text of this message is hidden."))
    if page.is_cut and is_kept:
        notices.append(tr("This message is too large to be shown whole. Only its original holds all of it."))
    elif page.is_cut:
        notices.append(tr("This long message is shown in part. Exports hold all of it."))
    return page, notices


def warnings_of(message: Message, page: SafePage) -> list[str]:
    """Say what suggests that a message is not what it claims to be."""
    warnings = []
    envelope = message.envelope
    if envelope.failed_authentication and envelope.list_id:
        warnings.append(tr("The sender failed your mail server's checks, as forged mail and list mail often do."))
    elif envelope.failed_authentication:
        warnings.append(tr("The sender failed your mail server's checks, so the address may be forged."))
    if links := misleading_links(page.blocks):
        named, target = (host if len(host) <= _LONGEST_HOST else f"…{host[-_LONGEST_HOST:]}" for host in links[0])
        first, more = tr("A link that reads {named} leads to {target}.", named=named, target=target), len(links) - 1
        others = tr_count("{count} more leads elsewhere too.", "{count} more lead elsewhere too.", more)
        warnings.append(sentences(first, others if more else ""))
    return warnings


def _whole_passages(message: Message, prefer: bytes) -> list[Passage]:
    """Decode all of the body, also the parts that are too long to be scored whole."""
    return [
        passage_of(one.part, MOST_BYTES)
        if one.part.use is Use.TEXT and one.part.end - one.part.start > MOST_BYTES_AT_ONCE
        else one
        for one in message.passages(prefer, MOST_BYTES)
    ]


def _pictures_left_out(message: Message, page: SafePage, files: list[Part]) -> list[Part]:
    """Find the pictures that the text names and the page lacks: a background, or one that shares its Content-ID."""
    shown, listed = set(page.pictures.shown.values()), set(files)
    named = (part for part in message.parts if part.content_id and part.use is Use.FILE and part not in listed)
    return [part for part in named if is_picture(part) and part.payload() not in shown]


def _add_passages(page: SafePage, passages: list[Passage]) -> None:
    for passage in passages:
        if passage.part.use is Use.FORWARDED:
            page.add_forwarded_heading(tr("Forwarded message"), passage.text)
        else:
            (page.add_html if passage.is_html else page.add_text)(passage.text, passage.part.is_forwarded)


def _reason_for_no_text(page: SafePage, has_files: bool) -> str:
    if page.hides_text and not page.reveals:
        return tr("All the text of this message is hidden.")
    if page.pictures.shown:
        return tr("This message has no text, only pictures.")
    if has_files:
        return tr("This message has no text, only attached files.")
    if page.pictures.remote:
        return tr("This message has no text, only remote pictures, which are not loaded.")
    return tr("This message has no text.")
