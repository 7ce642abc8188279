"""From a file's bytes to text and lines, a block at a time, so that a file of any size takes the same memory.

`io.TextIOWrapper` needs the encoding at once, though a file may begin with much ASCII, and it waits on a slow pipe.
"""

import codecs
import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from more_itertools import peekable

from gcsa_lite.errors import MAX_LINE_BYTES, MAX_TEXT_CHARACTERS, GcsaError, explained

STDIN = Path("-")
_BLOCK_BYTES = 1 << 17
_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp950", "big5hkscs"]  # the last two are Big5, of Taiwan and of Hong Kong
_ASCII, _CHINESE_WORD = bytes(range(128)), re.compile("[\u4e00-\u9fff]{2,}")
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_text(path: Path) -> str:
    return "".join(Lines(path).blocks())


class Lines:
    """An iterator of lines, each ending in a line feed. `flag` is the option with which users name an encoding.

    `number` counts the lines given so far. `at_block_end` tells that the next may have to be waited for.
    Unless `strict`, a bad byte becomes half a surrogate pair, so that only its own row is refused.
    """

    def __init__(self, path: Path, encoding: str | None = None, flag: str | None = None, strict: bool = True) -> None:
        self.path, self.number, self.at_block_end = path, 0, False
        self._blocks, self._start, self._lines = _decoded(path, encoding, flag, strict), "", self._split()

    def start(self) -> str:
        """A look at the file's beginning, up to its first text, which is still read afterwards."""
        while not self._start.strip() and (block := next(self._blocks, None)) is not None:
            self._start = (self._start + block).removeprefix("\ufeff")
        return self._start

    def blocks(self) -> Iterator[str]:
        """The text in pieces, for a reader that has no use for lines."""
        yield self.start()
        self._start = ""
        yield from self._blocks

    def __iter__(self) -> Iterator[str]:
        return self._lines

    def numbered(self) -> Iterator[tuple[int, str]]:
        """The lines that are not blank, without their line feeds."""
        return ((self.number, line[:-1]) for line in self if not line.isspace())

    def _split(self) -> Iterator[str]:
        unfinished = ""
        for text in self.blocks():
            *lines, unfinished = (unfinished + text).split("\n")
            last_filled = self.number + text.rstrip().count("\n") + 1
            for line in lines:
                self.number += 1
                self.at_block_end = self.number >= last_filled
                yield line.removeprefix("\ufeff") + "\n"  # files that were joined have a byte-order mark at each seam
            if len(unfinished) > MAX_LINE_BYTES:
                limit = f"the limit is {MAX_TEXT_CHARACTERS:,} characters a text"
                raise GcsaError(f"{self.path}, line {self.number + 1}: too long; {limit}")
        if unfinished:
            self.number += 1
            yield unfinished.removeprefix("\ufeff") + "\n"


def _decoded(path: Path, encoding: str | None, flag: str | None, strict: bool) -> Iterator[str]:
    advice = f"name its encoding with {flag}" if flag else "save it as UTF-8"
    blocks, newlines, line = peekable(_blocks(path)), io.IncrementalNewlineDecoder(None, translate=True), 1
    if blocks.peek(b"").startswith(_WORKBOOK_STARTS):
        raise GcsaError(f"{path} is a spreadsheet or an archive; give it as a file saved as .xlsx or .csv")
    # ASCII is the same in UTF-8 and in GBK, so the choice waits for the first block that is not.
    while not encoding and blocks and blocks.peek().isascii():
        yield (text := newlines.decode(next(blocks).decode()))
        line += text.count("\n")
    if not (encoding := encoding or _encoding_of(blocks.peek(b""))):
        raise GcsaError(f"{path} is not text in UTF-8, UTF-16, GBK or Big5; if it is text, {advice}")
    try:
        "".encode(encoding)  # refuses codecs that are not for text, such as base64
        texts = codecs.iterdecode(blocks, encoding, "strict" if strict else "surrogateescape")
        for text in map(newlines.decode, texts):
            line += text.count("\n")
            yield text
    except LookupError as error:
        raise GcsaError(f"there is no encoding called {encoding}; try utf-8, gbk or big5") from error
    except UnicodeError as error:
        line += error.object[: error.start].count(b"\n") if isinstance(error, UnicodeDecodeError) else 0
        advice += ", or go on past it with --skip-bad-rows" if flag == "--encoding" and strict else ""
        raise GcsaError(f"{path}, line {line}: not valid {encoding}; {advice}") from error
    yield newlines.decode("", final=True)


def is_being_written(path: Path) -> bool:
    """Whether it is this process's standard output, which would be read without end."""
    with suppress(OSError, ValueError, AttributeError):  # the output may be no file at all
        return path.is_file() and os.path.samestat(path.stat(), os.fstat(sys.stdout.fileno()))
    return False


def _blocks(path: Path) -> Iterator[bytes]:
    """A block ends with a line, so that an encoding is never judged by half a character."""
    stdin: Any = path == STDIN and sys.stdin.buffer
    with explained(f"cannot read {path}", OSError), nullcontext(stdin) if path == STDIN else path.open("rb") as stream:
        if path != STDIN and is_being_written(path):
            raise GcsaError(f"{path} is also where the output goes; send that to another file")
        while block := stream.read1(_BLOCK_BYTES):
            yield block if block.endswith(b"\n") else block + stream.readline(MAX_LINE_BYTES)


def _encoding_of(block: bytes) -> str | None:
    if not block:
        return "utf_8"
    import charset_normalizer

    if len(block) > MAX_LINE_BYTES:  # its lines end in carriage returns, so it was cut at the limit
        block = block[: block.rfind(b"\r") + 1]
    # In UTF-16, a block stops one byte short of its last line's end. In the others, one more line does no harm.
    block += b"\n" * (len(block) % 2)
    # Chinese words never turn up by chance in another encoding. So a bad byte beside them is named, and spoils no more.
    in_words = 3 * len("".join(_CHINESE_WORD.findall(block.decode(errors="replace"))))
    if 10 * in_words > len(block.translate(None, _ASCII)):
        return "utf_8"
    # Comments are full of symbols, so no text is too untidy to be accepted.
    readings = charset_normalizer.from_bytes(block, cp_isolation=_ENCODINGS, threshold=100)
    texts = {encoding: str(reading) for reading in readings for encoding in reading.could_be_from_charset}
    return "utf_8" if "utf_8" in texts else max(texts, key=lambda name: _commonness(texts[name], name), default=None)


def _commonness(text: str, encoding: str) -> tuple[int, int]:
    """GBK and Big5 can each read the other's bytes, but then give rare characters. A tie goes to GBK."""
    from charset_normalizer.constant import COMMON_CJK_CHARACTERS

    score = 0
    for character in text[:10_000]:
        # Each standard lists its everyday characters first.
        in_gb, in_big5 = character.encode("gb2312", "ignore"), character.encode("big5", "ignore")
        score += 2 * (b"\xb0" <= in_gb < b"\xd8" or b"\xa4" <= in_big5 < b"\xc7") + (character in COMMON_CJK_CHARACTERS)
    return score, -_ENCODINGS.index(encoding)
