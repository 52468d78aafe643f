import re
import unicodedata
from typing import Literal

from domain.errors import Invalid

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"

Language = Literal["zh", "en"]

_HAN = re.compile(f"[{HAN}]")
_LATIN_WORD = re.compile("[A-Za-z]+")
# PostgreSQL refuses NUL, and UTF-8 has no spelling for half of a surrogate pair.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    return _UNSTORABLE.sub("", text)


def bare_words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold()))


def language_of(text: str) -> Language:
    # A Chinese question often names a product in English, and the reverse happens too.
    return "en" if len(_LATIN_WORD.findall(text)) > len(_HAN.findall(text)) else "zh"


def check_length(field: str, text: str, most: int, least: int = 1) -> None:
    if len(text.strip()) < least:
        raise Invalid(f"{field} must not be empty.", field=field)
    if len(text) > most:
        raise Invalid(f"{field} has {len(text)} characters; the limit is {most}.", field=field, limit=most)
