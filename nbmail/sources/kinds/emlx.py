"""Read Apple Mail's .emlx files: a byte count, the message, and a property list with its flags."""

from pathlib import Path

from nbmail.mail.flags import Flag
from nbmail.patterns import regex
from nbmail.sources.files import apple_attachments
from nbmail.sources.folders import client_flags
from nbmail.sources.found import Found, ReadAt, checksum_of
from nbmail.sources.kinds.message import MessageKind
from nbmail.sources.ledger import Findings, LeftOut, reading
from nbmail.sources.walking.registry import Fit, SourceFile, register_kind

_BYTE_COUNT = regex(rb"(\d{1,12}) *\r?\n")
_FLAGS = regex(rb"<key>flags</key>\s*+<integer>(\d{1,20})</integer>")
_BITS = {
    Flag.SEEN: 1,
    Flag.DELETED: 1 << 1,
    Flag.ANSWERED: 1 << 2,
    Flag.STARRED: 1 << 4,
    Flag.DRAFT: 1 << 6,
    Flag.JUNK: 1 << 24,
}
_NOT_JUNK = 1 << 25
_LONGEST_LIST = 1 << 16  # the property list has a few short keys, so this is ample


@register_kind
class EmlxKind(MessageKind):
    """One message as Apple Mail stores it."""

    code = "emlx"
    suffixes = (".emlx",)

    def fit(self, name: str, opening: bytes) -> Fit:
        # Go by name only. A renamed file is read whole, as cutting it would change its id and lose its label.
        return Fit.STRONG if name.endswith(".emlx") and _BYTE_COUNT.match(opening) else Fit.NO

    def companions(self, file: SourceFile) -> list[Path]:
        return apple_attachments.attachment_files(file.tree, file.path)

    def with_companions(self, file: SourceFile, found: Found, findings: Findings) -> Found:
        if recipe := apple_attachments.recipe(file.tree, self.companions(file)):
            with reading(file.path):
                raw = apple_attachments.with_attachments(found.raw, recipe)
            found = found._replace(location=found.location._replace(recipe=recipe, checksum=checksum_of(raw)), raw=raw)
        findings.left_out[LeftOut.ATTACHMENTS] += apple_attachments.lacks_attachments(found.raw)
        return found

    def span(self, read_at: ReadAt, size: int) -> tuple[int, int, Flag]:
        count = _BYTE_COUNT.match(read_at(0, 100))
        if not count:
            return 0, size, Flag.NONE
        end = min(count.end() + int(count[1]), size)
        trailer = read_at(end, _LONGEST_LIST)
        if trailer.strip() and not trailer.lstrip().startswith(b"<?xml"):
            # The count is wrong, as after a change of line ends: cut nothing but the list itself.
            tail_start = max(count.end(), size - _LONGEST_LIST)
            tail = read_at(tail_start, _LONGEST_LIST)
            cut = tail.rfind(b"<?xml") if tail.rstrip().endswith(b"</plist>") else -1
            end, trailer = (tail_start + cut, tail[cut:]) if cut >= 0 else (size, b"")
        stored = _FLAGS.search(trailer)
        bits = int(stored[1]) if stored else 0
        if bits & _NOT_JUNK:
            bits &= ~_BITS[Flag.JUNK]
        return count.end(), end, client_flags.of_bits(bits, _BITS)
