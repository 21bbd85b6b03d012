"""Work out what a path is, and yield the files in it that hold mail."""

import stat
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from nbmail.errors import NbmailError, failing_as
from nbmail.sources import kinds, layouts, takeout  # noqa: F401 (importing kinds and layouts registers them)
from nbmail.sources.folder_names import folder_name
from nbmail.sources.found import Findings, MailFile
from nbmail.sources.registry import LAYOUTS, SourceFile
from nbmail.sources.tree import DiskTree, SourceFolder
from nbmail.sources.walk import Walk, kind_of
from nbmail.wording import tr


class Discovery:
    """Makes one pass over a source. What cannot be read goes to `findings` and stops nothing else."""

    def __init__(self, cache_root: Path, findings: Findings, check_cancelled: Callable[[], None]) -> None:
        self._walk = Walk(cache_root, findings, check_cancelled)

    def mail_files(self, source: Path) -> Iterator[MailFile]:
        """Yield the files that hold mail. Raise if the source as a whole is missing, unreadable or not mail."""
        walk, has_mail = self._walk, False
        with failing_as("read", source):
            if stat.S_ISDIR(source.stat().st_mode):
                groups: Iterable[Iterable[MailFile]] = map(
                    walk.mail_files, walk.files(SourceFolder(DiskTree(), source), [])
                )
            else:
                groups = map(self._file_alone, takeout.parts_of(source))
            for group in groups:
                for file in group:
                    has_mail = True
                    yield file
        if not (has_mail or walk.met_mailbox or walk.findings.problems):
            no_mail = tr("{path} holds no mail in a form that nbmail reads.", path=source)
            raise NbmailError(walk.advice[0] if walk.advice else no_mail)

    def _file_alone(self, path: Path) -> Iterable[MailFile]:
        """Read a file that the user gave by itself, or refuse it with the reason."""
        if not path.is_file():
            raise NbmailError(tr("{path} is not a regular file: save the mail to a file and add that.", path=path))
        tree = DiskTree()
        file = SourceFile(tree, path, kind_of(tree, path), [], folder_name([path.parent.name]))
        for layout in LAYOUTS:
            file = layout.place_alone(file)
        if refusal := file.kind.refusal(path):
            raise NbmailError(refusal)
        return file.kind.mail_files(file, self._walk)
