"""Rewrite a Chinese, Japanese or Korean date, whose month is a number with a unit."""

import re

from nbmail.patterns import regex

_NUMERALS = "一 二 三 四 五 六 七 八 九 十 十一 十二".split()
_MONTH = r"(?P<month>\d\d?|十[一二]?|[一二三四五六七八九]) ?[月월]"
_ORDERS = (
    re.compile(rf"\D*(?P<year>\d{{4}}) ?[年년] ?{_MONTH} ?(?P<day>\d\d?)(?P<rest>.*)"),
    re.compile(rf"\D*(?P<day>\d\d?)[ -]{_MONTH}[ -]+(?P<year>\d{{4}})(?P<rest>.*)"),
    re.compile(rf"\D*?{_MONTH} (?P<day>\d\d?),?(?P<rest>.*?)(?P<year>(?<= )\d{{4}})\b"),
)
_TIME_WITH_UNITS = regex(r"(\d\d?) ?[时時点시] ?(\d\d?) ?[分분](?: ?(\d\d?) ?[秒초])?")
_TIME = regex(r"\d\d?:\d\d(?::\d\d)?")
_HALVES = {"AM": re.compile("上午|午前|오전"), "PM": re.compile("下午|晚上|午後|오후")}
# CST is China's here, and not Chicago's.
_ZONES = {"+0800": re.compile("CST|中国|北京|台北"), "+0900": re.compile("日本|東京|대한민국")}
_WESTERN_ZONE = regex(r"[+-]\d\d?:?\d\d|(?:GMT|UTC)[+-]\d\d?\b|(?!CST)[A-Z]{3,4}(?![A-Z+-])")


def in_western_form(text: str) -> str:
    """Return such a date as "2023-10-10 3:15 PM +0900". Any other text is returned as it is."""
    date = None if text.isascii() else next(filter(None, (order.match(text) for order in _ORDERS)), None)
    if not date:
        return text
    month = date["month"] if date["month"].isdecimal() else _NUMERALS.index(date["month"]) + 1
    day = f"{date['year']}-{month}-{date['day']}"
    rest = _TIME_WITH_UNITS.sub(lambda time: ":".join(f"{one:0>2}" for one in time.groups("0")), date["rest"])
    if not (time := _TIME.search(rest)):
        return day
    half = next((name for name, words in _HALVES.items() if words.search(rest) or name in rest), "")
    after = rest[time.end() :] + text[date.end() :]
    named = next((offset for offset, names in _ZONES.items() if names.search(after)), "")
    return f"{day} {time[0]} {half} {zone[0] if (zone := _WESTERN_ZONE.search(after)) else named}"
