"""From the cells of a word list to its entries.

The first of these rules that fits is used:
1. A header names the columns.
2. The whole list is on one line, or has a column for each category.
3. Each line is an entry, and perhaps a category, once numbers, bullets and the like are cut off.

A layout that cuts lines is used only if it fits every line and is unmistakable, and the user is told of the cut.
In a long list, a few odd lines may stand apart.
"""

import re
import reprlib
import unicodedata
from collections import Counter
from collections.abc import Callable, Sized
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
_JIEBA_LINE = re.compile(r"(?P<word>[^\s,]+?)(?P<count>\s+\d+次?|\s*[(（]\d+[)）])?(?P<part>\s+[a-z]{1,3})?")
_HAN = "[\u4e00-\u9fff]"
_IN_A_CELL = re.compile(rf"\n|(?<={_HAN})[、|]\s*(?={_HAN})")
_ON_ONE_LINE = re.compile(rf"\s*\|\s*|(?<={_HAN})[/／]|(?<={_HAN})\s+(?={_HAN})")
_LEFT_INSIDE = re.compile(
    rf"(?<={_HAN})[:：=|/／]|^['‘“「\[【(（](?=.*['’”」\]】)）]$)|^\d+[.．]\s|^[-*•]\s|{_HAN}\s.*\s"
)
_CATEGORY_ENDINGS = ("类", "类词", "类词汇")
_ODD_LINES = 0.1  # a few slips should not cost a long list its layout
_HEADER_ADVICE = "a first line can name the columns, as entry,category or category,entry"
_LITERAL = "--literal-lexicon takes each line as it stands"


def as_they_stand(rows: list[Row]) -> list[Listed]:
    return [(number, cells[0], "".join(cells[1:2])) for number, cells in rows if cells != ["entry", "category"]]


def entries_in(rows: list[Row], name: str, is_table: bool, has_columns: bool, literal: bool = False) -> list[Listed]:
    """`is_table` is for a CSV, TSV or Excel file. With `has_columns`, a second cell was surely meant as a column."""
    if (place := _place_of_header(rows, is_table)) is not None:
        _tell_of_header(name, rows[place], rows[:place])
        return _under_a_header(rows[place][1], rows[place + 1 :], name, literal)
    if literal:
        return as_they_stand(rows)
    if listed := _all_on_one_line(rows) or _a_column_for_each_category(rows):
        first_line = listed[0][0]
        entries = [entry for number, entry, _ in listed if number == first_line]
        _tell_of_cut(name, first_line, dict(rows)[first_line], entries)
        return listed
    if len(rows) > 2 and len(head := rows[0][1]) > 1 and head[0] and _NUMBER_HEAD.fullmatch(head[0]):
        rows = _cut(rows[1:], name, _ids)
    for layout in (_numbering, _bullets, _jieba_dictionary):
        rows = _cut(rows, name, layout)
    if (tagged := _cut(rows, name, _tags_after_a_space)) != rows:
        rows, has_columns = tagged, True
    odd = [(number, cells) for number, cells in rows if len(cells) > 2 or not cells[0]]
    _set_aside(odd, len(rows), name, "expected an entry and at most one category")
    listed = [(number, cells[0], "".join(cells[1:])) for number, cells in rows if len(cells) <= 2 and cells[0]]
    _voice_doubts(listed, name)
    return listed if has_columns else _with_second_entries(listed, name)


def _most(count: int, of: Sized) -> bool:
    return count > len(of) / 2


def _warn(name: str, number: int, message: str) -> None:
    log.warning("%s, line %d: %s", name, number, message)


def _tell_of_cut(name: str, number: int, before: list[str], after: list[str]) -> None:
    read = ", ".join(map(repr, after[:3])) + ", …" * (len(after) > 3)
    _warn(name, number, f"{','.join(before)[:60]!r} is read as {read}, and others alike; {_LITERAL}")


def _set_aside(odd: list[Row], lines: int, name: str, why: str) -> None:
    """A few odd lines are left out. With more, the list has some layout that we do not know."""
    if not odd:
        return
    number, cells = odd[0]
    fault = f"{why}, but found {reprlib.repr(cells)}"
    if len(odd) > _ODD_LINES * lines:
        advice = "put each entry on a line of its own, or add a first line that names the columns entry and category"
        raise GcsaError(f"{name}, line {number}: {fault}; {advice}; or {_LITERAL}")
    _warn(name, number, f"{fault}. Such lines are left out: {len(odd)}; {_LITERAL}")


def _place_of_header(rows: list[Row], is_table: bool) -> int | None:
    """In a plain list, 敏感词 is as likely to be an entry as a heading, unless 分类 or 序号 stands beside it."""
    for place, (_, cells) in enumerate(rows[: ROWS_ABOVE_HEADER + 1]):
        if any(map(ENTRY_HEAD.fullmatch, cells)):
            has_categories, has_numbers = any(map(CATEGORY_HEAD.fullmatch, cells)), _NUMBER_HEAD.fullmatch(cells[0])
            has_only_titles_above = all(len(title) < len(cells) for _, title in rows[:place])
            if has_categories or (has_only_titles_above and (is_table or has_numbers)):
                return place
    return None


def _tell_of_header(name: str, row: Row, above: list[Row]) -> None:
    number, header = row
    # One that names both columns leaves no doubt, and neither does the one that `gcsa suggest` writes.
    if not any(map(CATEGORY_HEAD.fullmatch, header)) and header[:2] != ["entry", "score"]:
        log.info("%s, line %d: %r is taken as a header", name, number, next(filter(ENTRY_HEAD.fullmatch, header)))
    for number, cells in above:
        if len(cells) >= len(header):
            _warn(name, number, f"{','.join(cells)!r} stands above the header, and is left out")


def _columns(header: list[str]) -> list[tuple[int, int]]:
    """Each column of entries, with that of its categories or else -1. Tables may stand side by side."""
    # Beside a column of words, 违规内容 holds examples.
    heading = min(filter(ENTRY_HEAD.fullmatch, header), key=lambda head: head.endswith("内容"))
    entries = [column for column, head in enumerate(header) if head == heading]
    categories = [column for column, head in enumerate(header) if CATEGORY_HEAD.fullmatch(head)]
    if len(categories) == len(entries):
        return list(zip(entries, categories, strict=True))
    return [(column, categories[0] if categories else -1) for column in entries]


def _under_a_header(header: list[str], rows: list[Row], name: str, literal: bool) -> list[Listed]:
    # Under entry,category, which a model folder has too, a cell is taken just as it stands.
    literal |= header == ["entry", "category"]
    rows = [(number, row) for number, row in rows if row != header or len(header) == 1]
    columns, listed, odd, is_told = _columns(header), list[Listed](), [], False
    ends_with_entries = columns[-1][0] == len(header) - 1
    for number, row in rows:
        cells = dict(enumerate(row))
        pairs = [(cells.get(entry, ""), cells.get(category, "")) for entry, category in columns]
        has_only_a_category = len(pairs) == 1 and pairs[0][1] and not pairs[0][0]
        if has_only_a_category or (ends_with_entries and len(row) > len(header)):
            odd.append((number, row))
            continue
        for cell, category in pairs:
            words = [cell] if literal else _IN_A_CELL.split(cell)
            if len(words) > 1 and not is_told:
                _tell_of_cut(name, number, [cell], words)
                is_told = True
            listed += [(number, word, category) for word in words if word]
    _set_aside(odd, len(rows), name, "expected an entry, and no more cells than headings")
    return listed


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
    if len(heads) < 2 or not all(head.endswith(_CATEGORY_ENDINGS) for head in heads):
        return []
    seconds = [cells[1] for _, cells in body if len(cells) > 1]
    seconds_are_entries = _most(sum(not cell.endswith(_CATEGORY_ENDINGS) for cell in seconds), seconds)
    if not seconds_are_entries or any(len(cells) > len(heads) for _, cells in body):
        return []
    listed = []
    for column, head in enumerate(heads):
        listed += [(number, cells[column], head) for number, cells in body if column < len(cells) and cells[column]]
    return listed


def _cut(rows: list[Row], name: str, layout: Callable[[list[Row]], Cut]) -> list[Row]:
    cut = layout(rows) if len(rows) > 1 else {}
    odd = [number for number, _ in rows if number not in cut]
    if len(odd) > _ODD_LINES * len(rows) or not cut:
        if len(cut) > max(1, len(odd)):
            _warn(name, odd[0], "it has not the layout of most lines, so all are taken as they stand")
        return rows
    if odd:
        _warn(name, odd[0], "it has not the layout of the others, and is taken as it stands")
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
    from_one = counts[:1] in ([0], [1]) and (sum(steps) >= len(steps) / 2 or counts == sorted(set(counts)))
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
    """A count on every line, or some parts of speech. If only some lines end in a number, it may be an amount."""
    lines = {number: _JIEBA_LINE.fullmatch(",".join(cells)) for number, cells in rows}
    fitting = {number: line for number, line in lines.items() if line}
    counted = [line for line in fitting.values() if line["count"] and not line["word"].isascii()]
    has_words = _most(sum(len(line["word"]) > 1 for line in counted), rows)
    is_sure = has_words and (len(counted) >= len(rows) * (1 - _ODD_LINES) or any(line["part"] for line in counted))
    return {number: [line["word"]] for number, line in fitting.items()} if is_sure else {}


def _tags_after_a_space(rows: list[Row]) -> Cut:
    """A space may also be part of a phrase. So the entries must be words of their own, and the rest look like tags."""
    lines = {number: re.fullmatch(rf"([^\s,]+{_HAN})\s+(\S+)", ",".join(cells)) for number, cells in rows}
    cut = {number: [found[1], found[2]] for number, found in lines.items() if found}
    entries, tags = {entry for entry, _ in cut.values()}, Counter(tag for _, tag in cut.values())
    are_lists = any("," in tag for tag in tags) and not all("," in tag for tag in tags)
    each_repeats = len(tags) > 1 and min(tags.values()) > 1
    are_named = all(len(tag) > 2 and tag.endswith(_CATEGORY_ENDINGS) for tag in tags)
    return cut if (are_lists or each_repeats or are_named) and len(entries) == len(cut) else {}


def _with_second_entries(listed: list[Listed], name: str) -> list[Listed]:
    """A second field is a category if half the lines have one, or it repeats, is Latin beside Chinese or ends in 类."""
    pairs = [row for row in listed if row[2]]
    if not pairs:
        return listed
    number, entry, second = pairs[0]
    repeats = len({second for *_, second in pairs}) < len(pairs)
    are_names = all((s.isascii() and not entry.isascii()) or s.endswith(_CATEGORY_ENDINGS) for _, entry, s in pairs)
    if 2 * len(pairs) >= len(listed) or repeats or are_names:
        log.info("%s, line %d: %r is taken as a category, and others alike; %s", name, number, second, _HEADER_ADVICE)
        return listed
    _tell_of_cut(name, number, [entry, second], [entry, second])
    return [(number, word, "") for number, *pair in listed for word in pair if word]


def _voice_doubts(listed: list[Listed], name: str) -> None:
    """Where this reading may not be what the list's author meant."""
    entries, categories = {row[1] for row in listed}, {row[2] for row in listed}
    if len(listed) > 2 and "" not in categories and len(entries) < len(categories) == len(listed):
        raise GcsaError(f"{name}, line {listed[0][0]}: the first column repeats, as categories do; {_HEADER_ADVICE}")
    marked = [(number, entry) for number, entry, _ in listed if _LEFT_INSIDE.search(entry)]
    if len(marked) > 1 and _most(len(marked), listed):
        number, entry = marked[0]
        advice = "remove them, or, if the list is right, add the first line entry,category"
        _warn(name, number, f"most entries hold marks, as {entry!r} does; {advice}")
