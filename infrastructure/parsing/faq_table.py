"""Question-and-answer entries from a spreadsheet."""

import re
import unicodedata
from collections.abc import Iterator
from pkgutil import resolve_name

from domain.knowledge.reading import Unreadable
from infrastructure.parsing.formats import extension_of, refusing_damage
from infrastructure.parsing.sheets import Sheet, TooManyRows
from infrastructure.parsing.tables import Cell, Row

MAX_ENTRIES = 10_000
_MAX_ROWS = 30_000  # leaves room for wordings on rows of their own, and is known before the cells are parsed

Entry = tuple[int, str, list[str], str]  # the row's number, the question, its similar wordings, the answer

_MODULES = {"csv": "delimited", "xlsx": "excel", "xls": "excel_97"}
_HEADERS = {
    "question": "question, standard question, Q, 问题, 标准问, 标准问题, 标准问法, 问, 問題, 標準問, 標準問題",
    "answer": "answer, standard answer, reply, response, A, 答案, 回答, 回复, 标准答案, 答, 回覆, 標準答案",
    "similar": "similar, similar question, similar wording, 相似问, 相似问题, 相似问法, 扩展问, 相似問, 相似問題",
}
# As in "*Similar_Questions 2 (optional):".
_DECORATION = re.compile(r"\(.*\)|\[.*]|【.*】|[\W\d_]", re.DOTALL)


def read_entries(name: str, content: bytes) -> list[Entry]:
    extension = extension_of(name)
    if extension not in _MODULES:
        raise Unreadable(f"Entries cannot be imported from this type of file. Save it as: {', '.join(_MODULES)}.")
    read_sheets = resolve_name(f"{__package__}.{_MODULES[extension]}:sheets")
    too_many = f"The limit for one import is {MAX_ENTRIES:,} entries on {_MAX_ROWS:,} filled rows. Split the file."
    try:
        with refusing_damage(extension, content):
            sheets: list[Sheet] = list(read_sheets(content, _MAX_ROWS))
    except TooManyRows:
        raise Unreadable(too_many, "too_complex") from None
    tables = [(sheet, top) for sheet in sheets if (top := _header_row(sheet))]
    if not tables:
        raise _no_column("question", "answer")
    entries = [entry for sheet, top in tables for entry in _entries(sheet, top)]
    if len(entries) > MAX_ENTRIES:
        raise Unreadable(too_many, "too_complex")
    if not entries:
        raise Unreadable("The file has no entries below its header.", "empty_file")
    return entries


def _bare(header: str) -> str:
    return _DECORATION.sub("", unicodedata.normalize("NFKC", header)).casefold().removesuffix("s")


_ROLES = {_bare(header): role for role, headers in _HEADERS.items() for header in headers.split(",")}


def _columns(row: Row, role: str) -> list[int]:
    return [column for column, cell in row.items() if _ROLES.get(_bare(cell.text)) == role]


def _header_row(sheet: Sheet) -> int | None:
    """None for a sheet of instructions, which names both columns or neither."""
    missing = {"question", "answer"}
    for number in sorted(sheet.rows):
        found = {role for role in ("question", "answer") if _columns(sheet.visible_cells(number), role)}
        if len(found) == 2:
            return number
        missing -= found
    if len(missing) == 1:
        raise _no_column(*missing, sheet=sheet.name)
    return None


def _no_column(*roles: str, sheet: str = "") -> Unreadable:
    accepted = " ".join(f"Head the {role} column with one of: {_HEADERS[role]}." for role in roles)
    where = f'The sheet "{sheet}"' if sheet else "The file"
    return Unreadable(f"{where} has no {' and '.join(roles)} header. {accepted}")


def _entries(sheet: Sheet, top: int) -> Iterator[Entry]:
    def fault(number: int, problem: str) -> Unreadable:
        return Unreadable(f"Row {number}" + (f' of "{sheet.name}"' if sheet.name else "") + f" {problem}")

    header = sheet.visible_cells(top)
    asking, answering, rewording = (_columns(header, role) for role in _HEADERS)
    for role, columns in (("question", asking), ("answer", answering)):
        if len({header[column] for column in columns}) > 1:
            raise fault(top, f"has more than one {role} header. Keep one and rename the rest.")
    # By cell, so that a question and answer merged down beside their wordings are one entry.
    found: dict[tuple[Cell, Cell], tuple[int, list[str]]] = {}
    for number in sorted(number for number in sheet.rows if number > top):
        row = sheet.visible_cells(number)
        question, answer = row.get(asking[0]), row.get(answering[0])
        similar = [part for at in rewording if at in row for part in re.split("[\n|｜]", row[at].text)]
        is_banner = question is not None and question is answer
        repeats_header = all(at in row and row[at].text == cell.text for at, cell in header.items())
        if is_banner or repeats_header or not (question or answer or similar):
            continue
        if number in sheet.hidden_rows:
            raise fault(number, "is hidden or filtered out. Show it to import it, or delete it.")
        if not (question and answer):
            raise fault(number, f"has no {'answer' if question else 'question'}. Fill it in, or delete the row.")
        if not sheet.name and max(row) > max(header):  # in a .csv, the rest of an answer cut at a comma
            raise fault(number, "has more cells than the header. Quote text that holds the separator, or add a header.")
        found.setdefault((question, answer), (number, []))[1].extend(similar)
    for (question, answer), (number, similar) in found.items():
        asked, *wordings = dict.fromkeys(" ".join(text.split()) for text in (question.text, *similar))
        yield number, asked, list(filter(None, wordings)), answer.text
