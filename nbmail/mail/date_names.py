"""The names that mailers give to months and time zones, in capitals and without accents."""

# How each month's name and its abbreviations start, in most languages of Europe. The longest start that fits counts.
_MONTH_STARTS = {
    "JAN": "JAN ENE GEN STY OCA TAM ЯНВ LED СІЧ ΙΑΝ",
    "FEB": "FEB FEV LUT SUB HEL ФЕВ UNO ЛЮТ ΦΕΒ",
    "MAR": "MAR MRZ MAE MRT MAA МАР BRE БЕР ΜΑΡ",
    "APR": "APR AVR ABR KWI NIS HUH АПР DUB КВІ ΑΠΡ",
    "MAY": "MAY MAI MAG MEI MAJ TOU МАИ МАЯ KVE ТРА ΜΑΙ",
    "JUN": "JUN JUIN GIU IUN CZE HAZ KES ИЮН CVN CERVN CERVEN ЧЕР ΙΟΥΝ",
    "JUL": "JUL JUIL LUG IUL LIP TEM HEI ИЮЛ CVC CERVENE CERVENC ЛИП ΙΟΥΛ",
    "AUG": "AUG AOU AGO AGU SIE ELO АВГ SRP СЕР ΑΥΓ",
    "SEP": "SEP SET SZE WRZ EYL SYY СЕН ZAR ВЕР ΣΕΠ",
    "OCT": "OCT OKT OTT OUT PAZ EKI LOK ОКТ RIJ ЖОВ ΟΚΤ",
    "NOV": "NOV NOI LIS KAS MARR НОЯ ЛИС ΝΟΕ",
    "DEC": "DEC DEZ DIC DES GRU ARA JOU ДЕК PRO ГРУ ΔΕΚ",
}
DateFields = tuple[int, int, int, int, int, int, int]
"""A year, month, day, hour, minute and second, and the seconds that its zone is ahead of UTC."""

MONTHS = list(_MONTH_STARTS)
_MONTH_OF_START = {start: month for month, starts in _MONTH_STARTS.items() for start in starts.split()}

# The standard library knows only the English names of North America's zones, and would take these for UTC.
_ZONE_NAMES = {
    "-1000": "HST",
    "-0900": "AKST",
    "-0800": "AKDT HNP",
    "-0700": "HAP HNR",
    "-0600": "HAR HNC",
    "-0500": "HAC HNE",
    "-0400": "HAE HNA",
    "-0300": "HAA BRT ART",
    "-0200": "BRST",
    "+0100": "BST CET MET MEZ HEC HNEC WEST WESZ WAT",
    "+0200": "CEST MEST MESZ HAEC CEDT METDST CETDST EET OEZ SAST",
    "+0300": "EEST EETDST OESZ MSK МСК TRT EAT",
    "+0400": "MSD",
    "+0500": "PKT",
    "+0700": "WIB ICT",
    "+0800": "HKT SGT AWST",
    "+0900": "JST KST",
    "+0930": "ACST",
    "+1000": "AEST",
    "+1030": "ACDT",
    "+1100": "AEDT",
    "+1200": "NZST",
    "+1300": "NZDT",
}
OFFSET_OF_ZONE = {name: offset for offset, names in _ZONE_NAMES.items() for name in names.split()}


def month_named(word: str) -> str | None:
    """Return the English abbreviation of a month's name, or None if the word is not one."""
    return next(filter(None, (_MONTH_OF_START.get(word[:length]) for length in range(7, 2, -1))), None)
