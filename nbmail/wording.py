"""Numbers as every front end says them."""


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def percent(probability: float) -> str:
    """Never a rounded 0% or 100%, which would claim certainty."""
    return "<1%" if probability < 0.005 else ">99%" if probability >= 0.995 else f"{100 * probability:.0f}%"


def file_size(size: float) -> str:
    for unit in ("bytes", "kB", "MB"):
        if size < 1000:
            return f"{size:.0f} {unit}" if size >= 10 or unit == "bytes" else f"{size:.1f} {unit}"
        size /= 1000
    return f"{size:.1f} GB"
