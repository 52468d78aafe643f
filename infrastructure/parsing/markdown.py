import html
import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from domain.knowledge.reading import Block, Reading
from domain.text import storable
from infrastructure.parsing.plain import decode, with_address
from infrastructure.parsing.tables import Cell, describe_rows
from infrastructure.parsing.wrapping import unwrap

_FRONT_MATTER = re.compile(r"\A---\n(?=[\w-]+:)(.*?)\n---$", re.DOTALL | re.MULTILINE)
_UNSEEN = re.compile(r"<!--.*?(-->|\Z)|<(script|style)\b.*?(</\2>|\Z)", re.DOTALL | re.IGNORECASE)
# Only tags that lay text out: anything else in angle brackets is likely a placeholder such as <order id>.
_TAG = re.compile(
    r"</?(a|b|br|center|code|details|div|em|font|h\d|hr|i|img|kbd|li|ol|p|pre|span|strong|su[bp]|summary"
    r"|table|tbody|t[dhr]|thead|u|ul)(\s[^<>]*)?/?>",
    re.IGNORECASE,
)


def read(content: bytes) -> Reading:
    # Left as it is, front matter would be read as an underlined heading.
    source = _FRONT_MATTER.sub(r"```\n\1\n```", storable(decode(content)))
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(source)
    return Reading(tuple(_blocks(SyntaxTreeNode(tokens))))


def _blocks(parent: SyntaxTreeNode) -> Iterator[Block]:
    for node in parent.children:
        match node.type:
            case "heading":
                yield Block(_text(node), int(node.tag[1]))
            case "paragraph" if parent.type == "list_item" and node is parent.children[0]:
                yield Block(f"{parent.info}. {_text(node)}" if parent.info else f"- {_text(node)}")
            case "paragraph":
                yield Block(_text(node))
            case "fence" | "code_block":
                yield Block(node.content)
            case "html_block":
                yield Block(" ".join(_text(node).split()))
            case "table":
                rows = [
                    {at: Cell(text, cell.type == "th") for at, cell in enumerate(row) if (text := _text(cell))}
                    for row in (row.children for part in node.children for row in part.children)
                ]
                yield from (Block(text) for _, text in describe_rows(rows))
            case _:
                yield from _blocks(node)


def _text(node: SyntaxTreeNode) -> str:
    match node.type:
        case "text" | "code_inline":
            return node.content
        case "softbreak" | "hardbreak":
            return "\n"
        case "html_inline" | "html_block":
            return html.unescape(_TAG.sub(" ", _UNSEEN.sub("", node.content)))
        case "s":
            return ""  # struck out: no longer true
    text = "".join(map(_text, node.children))
    if node.type == "link":
        return with_address(text, str(node.attrs["href"]))
    return unwrap(text.split("\n")) if node.type == "inline" else text
