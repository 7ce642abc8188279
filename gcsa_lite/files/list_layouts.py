"""From the cells of a word list to its entries.

A layout that cuts lines is used only if it fits every line and is unmistakable, and the user is told of the cut.
In a long list, a few odd lines may stand apart.
"""

import re
import reprlib
import unicodedata
from collections.abc import Callable, Iterator, Sized
from itertools import pairwise

from gcsa_lite.errors import GcsaError, log
from gcsa_lite.files.tables import ROWS_ABOVE_HEADER
from gcsa_lite.files.workbooks import Row

# A line's number, an entry, and its category or nothing.
Listed = tuple[int, str, str]
# The cells that a layout leaves of each line that it fits, by the line's number.
Cut = dict[int, list[str]]

ENTRY_HEAD = re.compile(
    r"entry|entries|(key|stop|(bad|banned|sensitive|blocked)[ _]?)?words?|terms?|phrase"
    r"|(敏感|违禁|关键|屏蔽|禁用|过滤|违规|禁止)([词字][语汇条]?|内容)|词[语汇条]?|词条名称",
    re.IGNORECASE,
)
CATEGORY_HEAD = re.compile("category|type|label|tags?|类别|分类|类型|标签", re.IGNORECASE)
_NUMBER_HEAD = re.compile(r"(id|no\.?|#|index|序号|编号)?", re.IGNORECASE)
_NUMBER = re.compile(r"[(（]?(\d{1,9}|[一二三四五六七八九十]{1,3})(?:[)）]|[.．](?!\d)|\s|$)\s*|([①-⑳])\s*")
_BULLET = re.compile(r"[•·●▪]\s*(?=\S)|[-*+]\s+")
_HAN = "[\u4e00-\u9fff]"
_IN_A_CELL = re.compile(rf"\n|(?<={_HAN})[、|]\s*(?={_HAN})")
_ON_ONE_LINE = re.compile(rf"\s*\|\s*|(?<={_HAN})[/／]|(?<={_HAN})\s+(?={_HAN})")
_LEFT_INSIDE = re.compile(rf"(?<={_HAN})[:：=|/／]|^['‘“「\[【(（](?=.*['’”」\]】)）]$)|^\d+[.．]\s|^[-*•]\s")
_CATEGORY_ENDINGS = ("类", "类词", "类词汇")
_ODD_LINES = 0.1  # the most, as a share of the list
_SOME = 1 / 3  # with this share of the lines, a second field is a habit and no slip
_USES_OF_A_TAG = 4  # on average, if a word after a space is a tag
_LONG = 20  # lines
_LITERAL = "--literal-lexicon takes each line as it stands"


def as_they_stand(rows: list[Row]) -> list[Listed]:
    return [(number, cells[0], "".join(cells[1:2])) for number, cells in rows if cells != ["entry", "category"]]


def entries_in(rows: list[Row], name: str, is_table: bool, has_columns: bool, literal: bool = False) -> list[Listed]:
    """`is_table` is for a CSV, TSV or Excel file. With `has_columns`, a second cell was surely meant as a column."""
    if (listed := _under_a_header(rows, name, is_table, literal)) is not None:
        return listed
    if literal:
        return as_they_stand(rows)
    if listed := _all_on_one_line(rows) or _a_column_for_each_category(rows):
        first = [entry for number, entry, _ in listed if number == listed[0][0]]
        _tell_of_cut(name, listed[0][0], dict(rows)[listed[0][0]], first)
        return listed
    if len(rows) > 2 and len(head := rows[0][1]) > 1 and head[0] and _NUMBER_HEAD.fullmatch(head[0]):
        rows = _cut(rows[1:], name, _ids)
    for layout in (_numbering, _bullets, _jieba_dictionary, _tags_after_a_space):
        rows = _cut(rows, name, layout)
    odd = [(number, cells) for number, cells in rows if len(cells) > 2 or not cells[0]]
    _set_aside(odd, len(rows), name, "expected an entry and at most one category")
    listed = [(number, cells[0], "".join(cells[1:])) for number, cells in rows if len(cells) <= 2 and cells[0]]
    _voice_doubts(listed, name)
    return listed if has_columns else _with_second_entries(listed, name)


def _most(count: int, of: Sized) -> bool:
    return count > len(of) / 2


def _tell_of_cut(name: str, number: int, before: list[str], after: list[str]) -> None:
    read = ", ".join(map(repr, after[:3])) + ", …" * (len(after) > 3)
    log.warning(
        "%s, line %d: %r is read as %s, and others alike; %s", name, number, ",".join(before)[:60], read, _LITERAL
    )


def _set_aside(odd: list[Row], lines: int, name: str, why: str) -> None:
    """A few odd lines are left out. With more, the list has some layout that we do not know."""
    if odd:
        fault = f"{name}, line {odd[0][0]}: {why}, but found {reprlib.repr(odd[0][1])}"
        if len(odd) > _ODD_LINES * lines:
            advice = (
                "put each entry on a line of its own, or add a first line that names the columns entry and category"
            )
            raise GcsaError(f"{fault}; {advice}; or {_LITERAL}")
        log.warning("%s. Such lines are left out: %d; %s", fault, len(odd), _LITERAL)


def _under_a_header(rows: list[Row], name: str, is_table: bool, literal: bool) -> list[Listed] | None:
    """If a row near the top names the columns, what is under it. A title may stand above it."""
    for place, (number, header) in enumerate(rows[: ROWS_ABOVE_HEADER + 1]):
        entry = [column for column, head in enumerate(header) if ENTRY_HEAD.fullmatch(head)]
        category = [column for column, head in enumerate(header) if CATEGORY_HEAD.fullmatch(head)]
        if entry and not category:
            # In a plain list, 敏感词 is as likely to be an entry as a heading.
            is_titled = all(len(title) < len(header) for _, title in rows[:place])
            if not (is_titled and (is_table or (entry[0] and _NUMBER_HEAD.fullmatch(header[0])))):
                continue
            if header[:2] != ["entry", "score"]:  # as `gcsa suggest` writes it
                log.info("%s, line %d: %r is taken as a header", name, number, header[entry[0]])
        if entry:
            # Beside a column of words, 违规内容 holds examples. Tables may stand side by side, under the same headings.
            heading = min((header[column] for column in entry), key=lambda head: head.endswith("内容"))
            entry = [column for column in entry if header[column] == heading]
            kinds = category if len(category) == len(entry) else category[:1] * len(entry) or [-1] * len(entry)
            for above, title in rows[:place]:
                if len(title) >= len(header):
                    log.warning(
                        "%s, line %d: %r stands above the header, and is left out", name, above, ",".join(title)
                    )
            body = [row for row in rows[place + 1 :] if row[1] != header or len(header) == 1]
            # Under entry,category, which a model folder has too, a cell is taken just as it stands.
            literal |= header == ["entry", "category"]
            return list(_in_columns(body, len(header), list(zip(entry, kinds, strict=True)), name, literal))
    return None


def _in_columns(
    rows: list[Row], width: int, columns: list[tuple[int, int]], name: str, literal: bool
) -> Iterator[Listed]:
    odd, is_told = [], False
    for number, row in rows:
        cells = dict(enumerate(row))
        pairs = [(cells.get(entry, ""), cells.get(category, "")) for entry, category in columns]
        spills_over = len(row) > width and columns[-1][0] == width - 1
        if spills_over or (len(pairs) == 1 and pairs[0][1] and not pairs[0][0]):
            odd.append((number, row))
            continue
        for cell, kind in pairs:
            words = [cell] if literal else _IN_A_CELL.split(cell)
            if len(words) > 1 and not is_told:
                _tell_of_cut(name, number, [cell], words)
                is_told = True
            yield from ((number, word, kind) for word in words if word)
    _set_aside(odd, len(rows), name, "expected an entry, and no more cells than headings")


def _all_on_one_line(rows: list[Row]) -> list[Listed]:
    """The paper's authors wrote their list so."""
    if len(rows) != 1:
        return []
    [(number, cells)] = rows
    cells = _ON_ONE_LINE.split(cells[0]) if len(cells) == 1 else cells
    return [(number, cell, "") for cell in cells if cell] if len(cells) > 2 else []


def _a_column_for_each_category(rows: list[Row]) -> list[Listed]:
    """In 败类,辱骂类 the first cell is an entry, which shows where the lines below have categories too."""
    heads, body = rows[0][1] if rows else [], rows[1:]
    seconds = [cells[1] for _, cells in body if len(cells) > 1]
    if len(heads) < 2 or not all(head.endswith(_CATEGORY_ENDINGS) for head in heads):
        return []
    if not _most(sum(not cell.endswith(_CATEGORY_ENDINGS) for cell in seconds), seconds):
        return []
    if any(len(cells) > len(heads) for _, cells in body):
        return []
    return [(n, cells[c], head) for c, head in enumerate(heads) for n, cells in body if any(cells[c : c + 1])]


def _cut(rows: list[Row], name: str, layout: Callable[[list[Row]], Cut]) -> list[Row]:
    cut = layout(rows) if len(rows) > 1 else {}
    odd = [number for number, _ in rows if number not in cut]
    if len(odd) > _ODD_LINES * len(rows) or not cut:
        if len(cut) > max(1, len(odd)):
            log.warning(
                "%s, line %d: it has not the layout of most lines, so all are taken as they stand", name, odd[0]
            )
        return rows
    if odd:
        log.warning("%s, line %d: it has not the layout of the others, and is taken as it stands", name, odd[0])
    number, cells = next((number, cells) for number, cells in rows if cut.get(number, cells) != cells)
    _tell_of_cut(name, number, cells, cut[number][:1])
    return [(number, cut.get(number, cells)) for number, cells in rows]


def _ids(rows: list[Row]) -> Cut:
    """Under a heading such as 编号."""
    return {number: cells[1:] for number, cells in rows if len(cells) > 1 and cells[0].isdecimal()}


def _numbering(rows: list[Row]) -> Cut:
    """Numbers that count the lines, before entries that differ. In 38,insult and 39,insult, they are the entries."""
    cut, counts = {}, []
    for number, (first, *others) in rows:
        if (found := _NUMBER.match(first)) and (cells := [*filter(None, [first[found.end() :]]), *others]):
            cut[number] = cells
            counts.append(_value_of(found[1] or found[2]))
    # A list may have lost a line, or start again under a new heading.
    steps = [after == before + 1 or after == 1 for before, after in pairwise(counts)]
    from_one = counts[:1] in ([0], [1]) and (2 * sum(steps) >= len(steps) or counts == sorted(set(counts)))
    counts_up = from_one or (all(steps) and not all(cells[0].isascii() for cells in cut.values()))  # 888.com, 889.cc
    return cut if counts_up and _most(len({cells[0] for cells in cut.values()}), cut) else {}


def _value_of(numeral: str) -> float:
    if numeral.isdecimal():
        return int(numeral)
    tens, ten, units = numeral.partition("十")
    return unicodedata.numeric((tens or "一")[0]) * (10 if ten else 1) + unicodedata.numeric((units or "0")[0])


def _bullets(rows: list[Row]) -> Cut:
    return {n: [cells[0][found.end() :], *cells[1:]] for n, cells in rows if (found := _BULLET.match(cells[0]))}


def _jieba_dictionary(rows: list[Row]) -> Cut:
    """A word, and perhaps its count and its part of speech. If only some lines have a count, it may be an amount."""
    lines = {number: re.fullmatch(r"([^\s,]+)(\s+\d+)?(\s+[a-z]{1,3})?", ",".join(cells)) for number, cells in rows}
    fitting = {number: found for number, found in lines.items() if found}
    counted = {found[1]: found[3] for found in fitting.values() if found[2] and len(found[1]) > 1}
    is_sure = len(counted) >= min(len(rows), _LONG) or any(counted.values())
    return {number: [found[1]] for number, found in fitting.items()} if is_sure and _most(len(counted), rows) else {}


def _tags_after_a_space(rows: list[Row]) -> Cut:
    """A space may also be part of a phrase. So the entries must be words of their own, and the rest look like tags."""
    lines = {number: re.fullmatch(rf"([^\s,]+{_HAN})\s+(\S+)", ",".join(cells)) for number, cells in rows}
    cut = {number: [found[1], found[2]] for number, found in lines.items() if found}
    entries, tags = {entry for entry, _ in cut.values()}, [tag for _, tag in cut.values()]
    are_lists = _SOME * len(tags) <= sum("," in tag for tag in tags) < len(tags)
    recur = 1 < len(set(tags)) <= len(tags) / _USES_OF_A_TAG
    are_named = all(len(tag) > 2 and tag.endswith(_CATEGORY_ENDINGS) for tag in tags)
    return cut if (are_lists or recur or are_named) and len(entries) == len(cut) else {}


def _with_second_entries(listed: list[Listed], name: str) -> list[Listed]:
    """Where few lines have a second cell, and those are Chinese words that never recur, they are entries."""
    seconds = [row for row in listed if row[2]]
    words = {word for *_, word in seconds if re.search(_HAN, word) and not word.endswith(_CATEGORY_ENDINGS)}
    if not seconds or len(words) < len(seconds) or len(seconds) >= _SOME * len(listed):
        return listed
    number, *pair = seconds[0]
    _tell_of_cut(name, number, pair, pair)
    return [(number, word, "") for number, *pair in listed for word in pair if word]


def _voice_doubts(listed: list[Listed], name: str) -> None:
    """Where this reading may not be what the list's author meant."""
    with_category = [row for row in listed if row[2]]
    entries, categories = {row[1] for row in with_category}, {row[2] for row in with_category}
    if len(listed) == len(with_category) >= 3 and 3 * len(entries) <= 2 * len(categories):
        advice = "add a first line that names the columns, category,entry or entry,category"
        raise GcsaError(f"{name}, line {listed[0][0]}: the first column repeats, as categories do; {advice}")
    advice = "if the list is right, add the first line entry,category"
    are_ids = len(listed) > 2 and not any(re.search(_HAN, entry) for _, entry, _ in listed[1:])
    never_recur = len(categories) == len(listed) and re.search(_HAN, "".join(categories))
    if never_recur and (are_ids or len(listed) >= 8):
        number, _, category = with_category[0]
        log.warning(
            "%s, line %d: %r is taken as a category, but looks like an entry; %s", name, number, category, advice
        )
    is_spaced = re.compile(rf"{_HAN}\s" if len(listed) >= _LONG else rf"{_HAN}\s.*\s").search
    marks = [(number, entry) for number, entry, _ in listed if _LEFT_INSIDE.search(entry) or is_spaced(entry)]
    if len(marks) >= 2 and _most(len(marks), listed):
        log.warning(
            "%s, line %d: most entries hold marks, as %r does; remove them, or %s",
            name,
            *marks[0],
            advice,
        )
