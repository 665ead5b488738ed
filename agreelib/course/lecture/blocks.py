"""Split a Markdown cell into blocks, the units that a slide can select."""

import hashlib
import re
from dataclasses import dataclass
from typing import Literal

type BlockKind = Literal["heading", "sentence", "equation", "table", "item", "option", "verbatim"]

_FENCED_PATTERN = re.compile(r"(^```.*?^```|\$\$.+?\$\$)", re.DOTALL | re.MULTILINE)
_OPTION_PATTERN = re.compile(r"<summary>([A-F]\.) (.*?)</summary>")
_DETAILS_PATTERN = re.compile(r"</?details>|<summary>.*?</summary>")
_RELATIVE_LINK_PATTERN = re.compile(r"(?<!!)\[([^\[\]]+)\]\([^():\s]+\.ipynb[^()\s]*\)")
_INLINE_PATTERN = re.compile(r"\$[^$]+\$|`[^`]+`|\b(?:et al|e\.g|i\.e|vs)\.")
_SENTENCE_END_PATTERN = re.compile(r"[.?!][\"”)*]*\s+(?![a-z\s])")
_ITEM_PATTERN = re.compile(r"^(?=(?:[-*]|\d+\.) )", re.MULTILINE)
_RELATION_PATTERN = re.compile(
    r"(?P<open>\\left\b|\\begin\b|[{(\[])|(?P<close>\\right\b|\\end\b|[})\]])"
    r"|(?P<gap>\\qquad\b)|(?P<relation>=|\\approx\b)"
)


@dataclass(frozen=True)
class Block:
    """A sentence, a displayed equation, a table, a list item, a quiz option or a heading."""

    kind: BlockKind
    text: str  # Markdown
    paragraph_index: int  # an equation belongs to the paragraph that introduces it

    @property
    def line(self) -> str:
        """The text on one line, as the markup quotes it."""
        return " ".join(self.text.split())

    @property
    def checksum(self) -> str:
        return hashlib.sha256(self.line.encode()).hexdigest()[:6]


def split_blocks(source: str) -> list[Block]:
    """Return the blocks of ``source``, without ``<details>`` tags and links to notebooks."""
    source = _OPTION_PATTERN.sub(r"\n\n**\1** \2\n\n", source)
    source = _RELATIVE_LINK_PATTERN.sub(r"\1", _DETAILS_PATTERN.sub("\n\n", source))
    blocks: list[Block] = []
    paragraph_index = 0
    for part_index, part in enumerate(_FENCED_PATTERN.split(source)):
        if part_index % 2:
            is_equation = part.startswith("$$")
            blocks.append(Block("equation" if is_equation else "verbatim", part, paragraph_index))
            continue
        for paragraph in filter(None, map(str.strip, re.split(r"\n\s*\n", part))):
            paragraph_index += 1
            kind, texts = _split_paragraph(paragraph)
            blocks += [Block(kind, text.strip(), paragraph_index) for text in texts if text]
    return blocks


def join_blocks(blocks: list[Block]) -> str:
    """Return Markdown in which adjacent sentences of one paragraph form a paragraph again."""
    markdown = ""
    for previous, block in zip([None, *blocks], blocks, strict=False):
        separator = "\n\n"
        if previous and (previous.kind, previous.paragraph_index) == (
            block.kind,
            block.paragraph_index,
        ):
            separator = {"sentence": " ", "item": "\n"}.get(block.kind, separator)
        markdown += separator + block.text
    return markdown.strip()


def align_equation(equation: str) -> str:
    r"""Return an ``aligned`` equation with one row for each outermost ``=`` or ``\qquad``."""
    latex, depth, is_row_aligned = equation.strip("$ \n"), 0, False

    def replace_token(match: re.Match[str]) -> str:
        nonlocal depth, is_row_aligned
        depth += {"open": 1, "close": -1}.get(str(match.lastgroup), 0)
        if depth or match.lastgroup == "close":
            return match[0]
        if match.lastgroup == "gap":
            is_row_aligned = False
            return "\\\\\n"
        prefix, is_row_aligned = "\\\\\n&" if is_row_aligned else "&", True
        return prefix + match[0]

    tag = match[0] if (match := re.search(r"\\tag\{.*?\}", latex)) else ""
    rows = _RELATION_PATTERN.sub(replace_token, latex.replace(tag, "")).strip()
    return f"$$\n\\begin{{aligned}}\n{rows}\n\\end{{aligned}} {tag}\n$$"


def select_columns(table: str, column_numbers: list[int]) -> str:
    """Return the columns of a Markdown table that ``column_numbers`` lists, counting from 1."""
    rows = [re.split(r"(?<!\\)\|", row.strip())[1:-1] for row in table.splitlines()]
    column_count = min(map(len, rows))
    if not set(column_numbers) <= set(range(1, column_count + 1)):
        raise ValueError(f"columns must be between 1 and {column_count}; got {column_numbers}")
    return "\n".join(f"|{'|'.join(row[n - 1] for n in column_numbers)}|" for row in rows)


def _split_paragraph(paragraph: str) -> tuple[BlockKind, list[str]]:
    if re.match(r"#+ ", paragraph):
        return "heading", [paragraph]
    if paragraph.startswith("|"):
        return "table", [paragraph]
    if paragraph.startswith((">", "<", "![")):
        return "verbatim", [paragraph]
    if re.match(r"\*\*[A-F]\.\*\* ", paragraph):
        return "option", [paragraph]
    if _ITEM_PATTERN.match(paragraph):
        return "item", _ITEM_PATTERN.split(paragraph)
    masked = _INLINE_PATTERN.sub(lambda match: "X" * len(match[0]), paragraph)
    sentences, start = [], 0
    for match in _SENTENCE_END_PATTERN.finditer(masked):
        sentence = masked[start : match.end()]
        is_emphasis_closed = len(re.findall(r"\*+", sentence)) % 2 == 0
        if is_emphasis_closed and sentence.count("(") <= sentence.count(")"):
            sentences.append(paragraph[start : match.end()])
            start = match.end()
    return "sentence", [*sentences, paragraph[start:]]
