import re

_SENTENCE = re.compile(r".+?(?:[。！？；]+[”’」』）]*|[.!?;]+[\"')]*(?=\s)|\n|\Z)\s*", re.DOTALL)


def sentences_of(text: str) -> list[str]:
    """Sentences and lines, which join up to the text again."""
    return _SENTENCE.findall(text)
