"""Name mail folders, and tell their roles from their names in the major languages."""

import enum
import functools
import re
import unicodedata
from collections.abc import Collection

from nbmail.mail.imap_utf7 import from_imap_utf7
from nbmail.patterns import regex


class Role(enum.Enum):
    """What a mail folder is for. If a copy has several roles, the one that is listed first wins."""

    JUNK = enum.auto()
    TRASH = enum.auto()
    DRAFTS = enum.auto()
    SENT = enum.auto()
    INBOX = enum.auto()


_NAMES = {
    Role.JUNK: """spam|junk|junk e-mail|junk email|junk mail|junk-e-mail|bulk mail|bulk|spamverdacht|junkmail|junk-mail
        |spam mail|spambox|e-mail de lixo|e-mail indesejado|lixo electrónico|correio não solicitado|mala direta
        |éléments indésirables|courriers indésirables|unerwünscht|unerwünschte e-mail|correu brossa|spamová pošta
        |nevyžiadaná pošta|neželjena pošta|bezvrijedna e-pošta|neželena e-pošta|rämpspost|nevēlamais e-pasts
        |nepageidaujamas el. paštas|e-mail nedorit|нежелана поща|нежелательная|небажані|önemsiz e-posta|önemsiz
        |email sampah|mel sampah|ruslpóstur|垃圾箱|垃圾邮件箱|垃圾電郵|迷惑メールフォルダ|迷惑|스팸 메일|อีเมลขยะ
        |spam e-mail|spam email|spam folder|junk folder|junk items|spam-verdacht|unerwünschte mails|ongewenste mail
        |correio indesejado|correo electrónico no deseado|roskapostit|uønsket post|uønsket e-mail|skräp|nevyžádaná
        |email rác|بريد غير هام|البريد الإلكتروني غير الهام|जंक ईमेल
        |courrier indésirable|indésirables|pourriel|pourriels|correo no deseado|no deseado|correo basura
        |posta indesiderata|indesiderata|lixo eletrônico|lixo eletrónico|ongewenste e-mail|ongewenst
        |ongewenste berichten|skräppost|uønsket mail|uønsket e-post|søppelpost|roskaposti|wiadomości-śmieci
        |niechciane|nevyžádaná pošta|levélszemét|istenmeyen|gereksiz|gereksiz e-posta|спам|нежелательная почта
        |небажана пошта|ανεπιθύμητα|ανεπιθύμητη αλληλογραφία
        |垃圾邮件|垃圾郵件|垃圾信件|迷惑メール|스팸|스팸함|스팸메일함
        |스팸편지함|정크 메일|ספאם|דואר זבל|الرسائل غير المرغوب فيها|البريد العشوائي
        |هرزنامه|स्पैम|สแปม|จดหมายขยะ|thư rác""",
    Role.TRASH: """trash|bin|deleted|deleted items|deleted messages|papierkorb|gelöschte elemente|gelöscht
        |corbeille|éléments supprimés|papelera|elementos eliminados|cestino|posta eliminata|lixeira|lixo
        |itens excluídos|prullenbak|verwijderde items|papperskorgen|papirkurv|roskakori|kosz|koš|kuka|çöp kutusu
        |корзина|удаленные|удалённые|кошик|已删除|已删除邮件|废纸篓|垃圾桶|已刪除的郵件|ゴミ箱|ごみ箱|削除済みアイテム|휴지통
        |אשפה|المهملات|ถังขยะ|thùng rác|sampah""",
    Role.DRAFTS: """drafts|draft|entwürfe|entwurf|brouillons|brouillon|borradores|borrador|bozze|rascunhos
        |rascunho|concepten|utkast|kladder|luonnokset|wersje robocze|koncepty|piszkozatok|taslaklar|черновики
        |чернетки|草稿|草稿箱|下書き|임시보관함|임시 보관함|טיוטות|المسودات|thư nháp|draf""",
    Role.SENT: """sent|sent mail|sent-mail|sent items|sent messages|gesendet|gesendete elemente|gesendete objekte
        |envoyés|envoyé|messages envoyés|éléments envoyés|enviados|enviado|enviadas|elementos enviados
        |itens enviados|e-mails enviados|inviati|inviata|posta inviata|verzonden|verzonden items
        |verzonden berichten|skickat|sendt|lähetetyt|wysłane|odeslané|odeslaná pošta|elküldött|gönderilenler
        |gönderilmiş postalar|отправленные|надіслані|απεσταλμένα
        |已发送|已发邮件|已发送邮件|寄件備份|已傳送|送信済み
        |送信済みメール|送信済みアイテム|送信済みトレイ|보낸편지함|보낸 편지함|보낸메일함
        |נשלח|البريد المرسل|đã gửi|terkirim""",
    Role.INBOX: """inbox|posteingang|boîte de réception|recibidos|bandeja de entrada|posta in arrivo
        |caixa de entrada|postvak in|inkorgen|indbakke|innboks|odebrane|doručená pošta|gelen kutusu|входящие
        |вхідні|收件箱|收件匣|受信トレイ|받은편지함|البريد الوارد|hộp thư đến|kotak masuk""",
}
_SUFFIX = regex(
    r"(?i)(?<=.)(?:\.(?:mbox|mbx|sbd|mozmsgs))?(?:\.(?:tar|tgz|tbz2?|txz|zip))?(?:\.(?:gz|bz2|xz|zst|lz4|lzma))?\Z"
)


def _normalised(name: str) -> str:
    """Normalise a folder's name, so that case and the separators between words make no difference."""
    plain = unicodedata.normalize("NFC", name).replace("İ", "i").casefold()
    return re.sub(r"(?<=[^\W_])[-_](?=[^\W_])", " ", plain.strip())


_ROLES = {_normalised(name): role for role, names in _NAMES.items() for name in names.split("|")}


@functools.lru_cache(maxsize=4096)
def role_of_name(name: str) -> Role | None:
    """Return the role that one level of a folder's name has, if any."""
    return _ROLES.get(_normalised(name))


@functools.lru_cache(maxsize=4096)
def role_of(folder: str) -> Role | None:
    """Return a folder's role: that of its own name, or trash if it lies anywhere in the trash."""
    roles = [role_of_name(part) for part in folder.split("/")]
    return roles[-1] or (Role.TRASH if Role.TRASH in roles else None)


def folder_name(names: list[str]) -> str:
    """Join the names of files and folders on disk into the name of a mail folder."""
    return "/".join(shown_name(without_suffix(name)) for name in names)


def without_suffix(name: str) -> str:
    """Remove the endings that say only how a mail folder is stored, such as ".mbox.gz"."""
    return _SUFFIX.sub("", name, count=1)


def shown_name(file_name: str) -> str:
    """Return a file's name as valid, composed Unicode. macOS decomposes accents, and Linux allows any bytes."""
    return unicodedata.normalize("NFC", file_name.encode(errors="replace").decode())


def levels_of(name: str, siblings: Collection[str] = ()) -> list[str]:
    """Split a folder's name at dots that separate levels, as in Maildir++, but not those in "Acme Ltd. v2.0"."""
    parts = name.removeprefix(".").split(".")
    is_split = name.startswith(".") or (
        len(parts) > 1
        and all(part and part == part.strip() for part in parts)
        and (
            parts[0].upper() == "INBOX"
            or parts[0].startswith("[")
            or role_of_name(from_imap_utf7(parts[-1])) is not None
            or any(other != name and other.partition(".")[0] == parts[0] for other in siblings)
        )
    )
    return [from_imap_utf7(part) for part in (parts if is_split else [name]) if part]
