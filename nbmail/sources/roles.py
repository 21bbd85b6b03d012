"""What an export already knows about a copy."""

import functools

from nbmail.sources.folder_names import Role, role_of, role_of_name


@functools.lru_cache(maxsize=4096)
def role_of_copy(folders: tuple[str, ...], flags: str) -> Role | None:
    roles = {(role_of_name if "G" in flags else role_of)(folder) for folder in folders}
    roles |= {role for letter, role in (("J", Role.JUNK), ("D", Role.DRAFTS)) if letter in flags}
    return next((role for role in Role if role in roles), None)


def source_label(role: Role | None, flags: str) -> str | None:
    if role is Role.JUNK:
        return "spam"
    return "ham" if role is Role.SENT or "R" in flags else None
