"""Bring each catalog up to date with the source, and compile it.

python3 run.py --translations [CODE...]    a CODE, such as de or pt_BR, starts the catalog of a new language
"""

import ast
import io
import sys
from collections.abc import Iterator
from pathlib import Path

from babel.messages import Catalog, Message, mofile, pofile

import nbmail
from nbmail.wording import CATALOGS

_TEXTS_OF_CALL = {"tr": 1, "tr_count": 2}


def source_catalog() -> Catalog:
    """Collect the sentences of the source, in the order of its files. Babel's own search misses those in f-strings."""
    catalog, package = Catalog(), Path(nbmail.__file__).parent
    for name in sorted(path.relative_to(package).as_posix() for path in package.rglob("*.py")):
        calls = [node for node in ast.walk(ast.parse((package / name).read_bytes())) if isinstance(node, ast.Call)]
        for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
            if count := _TEXTS_OF_CALL.get(getattr(call.func, "id", "")):
                texts = tuple(map(ast.literal_eval, call.args[:count]))
                catalog.add(texts if count > 1 else texts[0], locations=[(name, 0)])
    return catalog


def catalog_files() -> list[Path]:
    return sorted(Path(CATALOGS).glob("*/LC_MESSAGES/nbmail.po"))


def read(path: Path) -> Catalog:
    with path.open("rb") as file:
        return pofile.read_po(file, abort_invalid=True)


def compiled(catalog: Catalog) -> bytes:
    data = io.BytesIO()
    mofile.write_mo(data, catalog)
    return data.getvalue()


def forms(texts: str | tuple[str, ...] | list[str] | None) -> list[str]:
    """List a sentence's forms: one, or each of its plurals."""
    return [texts or ""] if not isinstance(texts, tuple | list) else list(texts)


def untranslated(catalog: Catalog) -> Iterator[Message]:
    return (message for message in catalog if message.id and (message.fuzzy or not all(forms(message.string))))


def update(path: Path, source: Catalog) -> None:
    catalog = read(path) if path.exists() else Catalog(path.parents[1].name, project="nbmail", fuzzy=False)
    catalog.update(source, update_creation_date=False)
    for message in catalog:
        message.flags.discard("python-format")  # Babel takes "50% of" for one, which other tools would then check
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        pofile.write_po(file, catalog, width=120, ignore_obsolete=True, include_lineno=False)
    path.with_suffix(".mo").write_bytes(compiled(read(path)))
    print(f"{path}: {len(list(untranslated(catalog)))} of {len(catalog)} are not translated")


if __name__ == "__main__":
    sentences = source_catalog()
    for file in {*catalog_files(), *(Path(CATALOGS, code, "LC_MESSAGES/nbmail.po") for code in sys.argv[1:])}:
        update(file, sentences)
