"""Know a file that cannot be mail by its name or its first bytes."""

import os
import re

_OTHER_SUFFIXES = frozenset(
    """pdf ps rtf doc docx docm dotx xls xlsx xlsm ppt pptx odt ods odp odg pages numbers key epub mobi djvu
    jpg jpeg png gif bmp tif tiff webp heic avif svg svgz ico psd raw cr2 nef dng xcf
    mp3 m4a wav flac ogg opus aac wma mp4 m4v mov avi mkv webm wmv mpg ttf otf woff woff2
    exe dll so dylib msi apk ipa jar whl deb rpm xpi crx class pyc wasm lnk jsonlz4 mozlz4
    ini cfg conf plist log lock pid sock socket sqlite sqlite-wal sqlite-shm ics vcf mht mhtml msf json
    csv tsv""".split()
)
# A newsgroup's name can end in one of these too, but it has more dots.
_CODE_NAME = re.compile(r"\.?[^.]+\.(?:py|js|mjs|ts|[acho]|cpp|java|go|rs|rb|php|sh|css|html?|xml|ya?ml|toml|md|rst)")
_OTHER_NAME = re.compile(r"\.ds_store|thumbs\.db|singleton(?:socket|lock|cookie)|\._.*")
_COMPRESSED_OR_ROTATED = re.compile(r"(?:\.\d{1,2})?(?:\.(?:gz|bz2|xz|zst|lz4|lzma))?\Z")
_OTHER_SIGNATURE = re.compile(
    rb"(?s)%PDF-|\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF|OggS|fLaC|ID3|....ftyp|\x1aE\xdf\xa3|\x7fELF|MZ\x90\x00"
    rb"|SQLite format 3|\x00\x05\x16\x07|bplist00|\{\\rtf|\xd0\xcf\x11\xe0"
    rb"|(?:\xef\xbb\xbf)?\s*+(?i:BEGIN:V(?:CALENDAR|EVENT|CARD|JOURNAL|TODO))"
)
# On a drive that the user may not read as a whole, the system keeps these at its top.
_SYSTEM_FOLDERS = re.compile(
    r"lost\+found|System Volume Information|\$RECYCLE\.BIN|\.Trashes|\.Trash-(?:0|[15]\d\d|1\d{3}(?<!19\d\d))"
)


def may_be_mail(name: str) -> bool:
    """Tell whether a file with this name could hold mail. A mailbox may have almost any name."""
    name = _COMPRESSED_OR_ROTATED.sub("", name.lower(), count=1)
    return not (
        os.path.splitext(name)[1][1:] in _OTHER_SUFFIXES or _CODE_NAME.fullmatch(name) or _OTHER_NAME.fullmatch(name)
    )


def has_other_signature(opening: bytes) -> bool:
    """Tell whether a file's first bytes are those of a document, a picture, a program or the like."""
    return _OTHER_SIGNATURE.match(opening) is not None


def is_system_folder(name: str) -> bool:
    """Tell whether a folder is one that the system closes to its users."""
    return _SYSTEM_FOLDERS.fullmatch(name) is not None
