"""From a file's bytes to its lines, a block at a time, so that a file of any size takes the same memory."""

import codecs
import io
import re
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import charset_normalizer

from gcsa_lite import limits
from gcsa_lite.errors import GcsaError

STDIN = Path("-")
_BLOCK_BYTES = 1 << 17

# What the wrong encoding makes of Chinese. Big5 read as GBK is full of private-use characters,
# and a GBK word or two can be valid UTF-8 for a few stray letters: 枪支 is ǹ֧.
_PRIVATE_USE = re.compile("[\ue000-\uf8ff]")
_STRAY_LETTERS = re.compile(r"[\x00-\x7f]*+(?:(?<![A-Za-z])(?![×÷])[\u00c0-\u07ff](?![A-Za-z])[\x00-\x7f]*+){1,5}")


class Lines:
    """An iterator of lines, each ending in a line feed whatever the file has. `flag` is how users name an encoding.

    `number` counts the lines given so far. `at_block_end` tells that the next may have to be waited for.
    """

    def __init__(self, path: Path, encoding: str | None = None, flag: str | None = None) -> None:
        self.path, self.number, self.last, self.at_block_end = path, 0, "", False
        self._encoding = encoding
        self._advice = f"name its encoding with {flag}" if flag else "save it as UTF-8 with a byte-order mark"
        self._lines = self._read()

    def __iter__(self) -> Iterator[str]:
        return self._lines

    def numbered(self) -> Iterator[tuple[int, str]]:
        """The lines that are not blank, without their line feeds."""
        return ((self.number, line[:-1]) for line in self if not line.isspace())

    def _read(self) -> Iterator[str]:
        unfinished = ""
        for text in self._decoded():
            *lines, unfinished = (unfinished + text).split("\n")
            last_filled = self.number + text.rstrip().count("\n") + 1
            for line in lines:
                self.number += 1
                # Files that were joined end to end have a byte-order mark at each seam.
                self.last, self.at_block_end = line.removeprefix("\ufeff") + "\n", self.number >= last_filled
                yield self.last
            if len(unfinished) > limits.LINE_BYTES:
                raise self._too_long()
        if unfinished:
            self.number += 1
            self.last = unfinished.removeprefix("\ufeff") + "\n"
            yield self.last

    def _decoded(self) -> Iterator[str]:
        decoder: Any = self._decoder(self._encoding) if self._encoding else None
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        try:
            for block in self._blocks():
                # ASCII is the same in UTF-8 and in GBK, so the choice waits for the first block that is not.
                if decoder is None and not block.isascii():
                    self._encoding = self._choose(block)
                    decoder = self._decoder(self._encoding)
                yield newlines.decode(decoder.decode(block) if decoder else block.decode())
            yield newlines.decode(decoder.decode(b"", True) if decoder else "", True)
        except UnicodeError as error:
            fault = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
            line = self.number + 1 + fault.count(b"\n")
            raise GcsaError(f"{self.path}, line {line}: not valid {self._encoding}; {self._advice}") from error

    def _blocks(self) -> Iterator[bytes]:
        """A block ends with a line, so that an encoding is never judged by half a character."""
        try:
            stream: Any
            with nullcontext(sys.stdin.buffer) if self.path == STDIN else self.path.open("rb") as stream:
                while block := stream.read1(_BLOCK_BYTES):
                    rest = b"" if block.endswith(b"\n") else stream.readline(limits.LINE_BYTES)
                    if len(rest) == limits.LINE_BYTES and b"\r" not in rest:
                        raise self._too_long()
                    yield block + rest
        except OSError as error:
            raise GcsaError(f"cannot read {self.path}: {error.strerror}") from error

    def _decoder(self, encoding: str) -> codecs.IncrementalDecoder:
        try:
            "".encode(encoding)  # refuses codecs that are not for text, such as base64
            return codecs.getincrementaldecoder(encoding)()
        except LookupError as error:
            raise GcsaError(f"there is no encoding called {encoding}; try utf-8, gbk or big5") from error

    def _choose(self, block: bytes) -> str:
        if len(block) > limits.LINE_BYTES:
            block = block[: block.rfind(b"\r") + 1]
        # In UTF-16, a block stops one byte short of its last line's end. In the others, one more line does no harm.
        sample = block + b"\n" * (len(block) % 2)
        # Comments are full of symbols, so no text is too untidy to be accepted.
        readings = charset_normalizer.from_bytes(sample, cp_isolation=["utf_8", "utf_16", "gb18030"], threshold=100)
        if not readings:
            raise GcsaError(f"{self.path} is not text in UTF-8, UTF-16 or GBK; if it is text, {self._advice}")
        # The library's own ranking can put GBK first for a short line of valid UTF-8, if it mixes scripts.
        best = max(readings, key=lambda reading: "utf_8" in reading.could_be_from_charset)
        if best.encoding == "gb18030" and 50 * len(_PRIVATE_USE.findall(str(best))) > len(sample) - len(str(best)):
            raise GcsaError(f"{self.path} could be Big5 or GBK; {self._advice}")
        if best.encoding == "utf_8" and not best.bom and _STRAY_LETTERS.fullmatch(str(best)):
            raise GcsaError(f"{self.path} has too little text to tell GBK from UTF-8; {self._advice}")
        return best.encoding

    def _too_long(self) -> GcsaError:
        return GcsaError(
            f"{self.path}, line {self.number + 1}: too long; the limit is {limits.TEXT_CHARACTERS:,} characters a text"
        )


def read_text(path: Path, encoding: str | None = None) -> str:
    """A whole file, with a line feed at the end of every line."""
    return "".join(Lines(path, encoding))
