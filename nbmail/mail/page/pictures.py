"""Keep track of the pictures that a page shows. Only pictures inside the message are ever shown."""

from collections.abc import Callable, Mapping
from urllib.parse import unquote

from nbmail.mail.text import decode_base64
from nbmail.patterns import regex

_EMBEDDED = regex(r"(?i)data:image/[\w.+-]{1,20};base64,")


class PagePictures:
    """Gives each picture a name of nbmail's own, so that no address from the mail reaches Qt."""

    def __init__(self, by_content_id: Mapping[str, Callable[[], bytes]], most: int) -> None:
        self._by_content_id, self._most = by_content_id, most
        self._names: dict[str, str] = {}
        self.shown: dict[str, bytes] = {}
        """The bytes of each shown picture, by its name."""
        self.remote = 0
        """The number of remote pictures, which are never loaded."""
        self.has_too_many = False

    def name_for(self, source: str) -> str:
        """Return the name for an img tag's source, or an empty one if it cannot be shown."""
        if source in self._names:
            return self._names[source]
        if source[:4].lower() == "cid:" and (read := self._by_content_id.get(unquote(source[4:]))):
            self._names[source] = self.add(read)
        elif start := _EMBEDDED.match(source):
            self._names[source] = self.add(lambda: decode_base64(source[start.end() :].encode("ascii", "ignore")))
        elif source[:6].lower().startswith(("http:", "https:", "//")):
            self.remote += 1
        return self._names.get(source, "")

    def add(self, read: Callable[[], bytes]) -> str:
        """Read a picture and return its name, or an empty one if there are too many."""
        if len(self.shown) >= self._most:
            self.has_too_many = True
            return ""
        name = str(len(self.shown))
        self.shown[name] = read()
        return name
