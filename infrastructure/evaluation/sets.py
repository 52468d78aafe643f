from pathlib import Path
from typing import TypeVar

import msgspec

from domain.errors import Invalid
from domain.knowledge.question_set import QuestionSet, SetPassage, SetQuestion

T = TypeVar("T")


def sets_in(folder: Path) -> list[QuestionSet]:
    """The folder's own set, or else those of its subfolders."""
    corpora = [*folder.glob("corpus.jsonl")] or sorted(folder.glob("*/corpus.jsonl"))
    if not corpora:
        raise Invalid(f"Neither {folder} nor its subfolders hold corpus.jsonl and queries.jsonl.")
    return [_set_in(corpus.parent) for corpus in corpora]


def _set_in(folder: Path) -> QuestionSet:
    passages, questions = _lines(folder / "corpus.jsonl", SetPassage), _lines(folder / "queries.jsonl", SetQuestion)
    known = {(passage.tenant, passage.id) for passage in passages}
    tenants = {tenant for tenant, _ in known}
    for question in questions:
        if question.tenant not in tenants or not known.issuperset((question.tenant, id) for id in question.relevant):
            raise Invalid(f"{folder}: the question {question.text!r} names a passage or tenant that the corpus lacks.")
    return QuestionSet(folder.resolve().name, passages, questions)


def _lines(file: Path, kind: type[T]) -> list[T]:
    try:
        content = file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise Invalid(f"{file}: {error.strerror}.") from None
    except UnicodeError:
        raise Invalid(f"{file} must be saved as UTF-8.") from None
    rows = []
    for number, line in enumerate(content.split("\n"), 1):
        try:
            rows += [msgspec.json.decode(line, type=kind)] if line.strip() else []
        except ValueError as error:
            raise Invalid(f"{file}, line {number}: {error}.") from None
    if not rows:
        raise Invalid(f"{file} is empty.")
    return rows
