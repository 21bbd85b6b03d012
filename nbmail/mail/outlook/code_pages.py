"""Name the character sets that Windows knows by number."""

WESTERN = 1252

_CHARSETS = {
    **{page: f"windows-{page}" for page in (874, *range(1250, 1259))},
    **{page: f"ibm{page}" for page in (437, 850, 852, 866)},
    **{28590 + part: f"iso-8859-{part}" for part in (*range(1, 10), 13, 15)},
    **dict.fromkeys((50220, 50221, 50222), "iso-2022-jp"),
}
_CHARSETS |= {932: "shift_jis", 936: "gbk", 949: "euc-kr", 950: "big5", 10000: "macintosh", 20866: "koi8-r"}
_CHARSETS |= {20932: "euc-jp", 20936: "gbk", 21866: "koi8-u", 38598: "iso-8859-8"}
_CHARSETS |= {50225: "iso-2022-kr", 51932: "euc-jp"}
_CHARSETS |= {51936: "gbk", 51949: "euc-kr", 52936: "hz-gb-2312", 54936: "gb18030", 65000: "utf-7", 65001: "utf-8"}
_WIDER_CODECS = {page: f"cp{page}" for page in (874, 932, 949, 950, 1361)}
# For each code page of Windows: those that mail in its script is sent in, and the languages that use it.
_SCRIPTS = {
    874: ((), (0x1E,)),
    932: ((20932, 50220, 50221, 50222, 51932), (0x11,)),
    936: ((20936, 51936, 52936, 54936), (0x04,)),
    949: ((50225, 51949), (0x12,)),
    950: ((), (0x0404, 0x0C04, 0x1404)),
    1250: ((852, 28592), (0x05, 0x0E, 0x15, 0x18, 0x1A, 0x1B, 0x1C, 0x24)),
    1251: ((866, 20866, 21866, 28595), (0x02, 0x19, 0x22, 0x23, 0x2F, 0x3F, 0x40, 0x44, 0x50, 0x0C1A, 0x281A)),
    1253: ((28597,), (0x08,)),
    1254: ((28599,), (0x1F, 0x2C)),
    1255: ((28598, 38598), (0x0D,)),
    1256: ((28596,), (0x01, 0x20, 0x29)),
    1257: ((28594, 28603), (0x25, 0x26, 0x27)),
    1258: ((), (0x2A,)),
}
_BY_INTERNET_PAGE = {other: page for page, (others, _) in _SCRIPTS.items() for other in (page, *others)}
_BY_LOCALE = {locale: page for page, (_, locales) in _SCRIPTS.items() for locale in locales}
_LANGUAGE_BITS = 0x3FF


def charset_of(code_page: int) -> str:
    """Return a code page's name in MIME, or "" if it is unknown or only means ASCII."""
    return _CHARSETS.get(code_page, "")


def in_code_page(data: bytes, code_page: int) -> str:
    """Decode text. A code page that is unknown counts as the western one."""
    return data.decode(_WIDER_CODECS.get(code_page) or _CHARSETS.get(code_page, "cp1252"), "replace")


def page_of_strings(declared: int, locale: int, internet_page: int) -> int:
    """Return the code page of a message's 8-bit strings, or 0. For old mail it follows from the locale or the body."""
    if declared in _CHARSETS:
        return declared
    by_locale = _BY_LOCALE.get(locale) or _BY_LOCALE.get(locale & _LANGUAGE_BITS)
    return by_locale or _BY_INTERNET_PAGE.get(internet_page, 0)
