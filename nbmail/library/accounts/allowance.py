"""Keep downloads within Gmail's daily limit. Whoever passes it is locked out for up to a day, in every client."""

import json
import time

from nbmail.imap.refusals import clock_time
from nbmail.store.mirror import Mirror
from nbmail.store.mirror_rows import MirroredCopy
from nbmail.wording import tr

_HOUR, _DAY = 3600, 86400
_BYTES_FOR_OLD_MAIL, _BYTES_FOR_NEW_MAIL = 2000_000_000, 2300_000_000
"""Gmail gives 2,500 MB a day. The rest is left for filing new mail, and for the user's other clients."""


class DailyAllowance:
    """Counts the bytes that were downloaded in the last 24 hours."""

    def __init__(self, mirror: Mirror) -> None:
        self._mirror, now = mirror, time.time()
        stored = json.loads(mirror.meta("downloads", "[]"))
        self._bytes_by_hour: dict[int, int] = {end: size for end, size in stored if now - _DAY < end <= now + _HOUR}
        """Each hour is given by the time at which it ends."""

    def covers(self, copy: MirroredCopy, planned: int) -> bool:
        """Tell whether a message may be downloaded, on top of the bytes that are planned already."""
        most = _BYTES_FOR_NEW_MAIL if copy.date > time.time() - _DAY else _BYTES_FOR_OLD_MAIL
        return sum(self._bytes_by_hour.values()) + planned + copy.size <= most

    def spend(self, size: int) -> None:
        end = (int(time.time()) // _HOUR + 1) * _HOUR
        self._bytes_by_hour[end] = self._bytes_by_hour.get(end, 0) + size
        self._mirror.set_meta(downloads=json.dumps(list(self._bytes_by_hour.items())))

    def sentence(self) -> str:
        """Say when the download goes on."""
        moment = min(self._bytes_by_hour, default=time.time()) + _DAY
        return tr("Gmail gives 2,500 MB a day, so the rest is downloaded from {time} on.", time=clock_time(moment))
