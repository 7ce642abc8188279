"""From the cells of a word list to its entries: a few rules, and then a check that the result is plausible."""

import re
import reprlib
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from gcsa_lite.errors import GcsaError, log
from gcsa_lite.files.tables import ROWS_ABOVE_HEADER, Row

# A line's number, an entry, and its category or nothing.
Listed = tuple[int, str, str]

ENTRY_HEAD = re.compile(
    r"entry|entries|(key|stop|(bad|banned|sensitive|blocked)[ _]?)?words?|terms?|phrase"
    r"|(敏感|违禁|关键|屏蔽|禁用|过滤|违规|禁止)([词字][语汇条]?|内容)|词[语汇条]?|词条名称",
    re.IGNORECASE,
)
CATEGORY_HEAD = re.compile("category|type|label|tags?|类别|分类|类型|标签", re.IGNORECASE)
_NUMBER_HEAD = re.compile(r"(id|no\.?|#|index|序号|编号)?", re.IGNORECASE)
_COUNT = r"[\d一二三四五六七八九十]+"
_LIST_MARK = re.compile(rf"(?:[①-⑳•·●▪]|[(（]?{_COUNT}[)）]|{_COUNT}[.．](?!\d)|\d+\s|[-*+]\s)\s*(?=\S)")
_HAN = "[\u4e00-\u9fff]"
_SPACE_AFTER_HAN = re.compile(rf"(?<={_HAN})\s+")
_SEVERAL_IN_A_CELL = re.compile(rf"\n|(?<={_HAN})[、,;|]\s*(?={_HAN})")
_LEFT_INSIDE = re.compile(rf"(?<={_HAN})[\s:：=|/／]|^['‘“「\[【(（](?=.*['’”」\]】)）]$)")
_SAY_SO = "if it is right as it stands, add the first line entry,category"


def entries_in(rows: list[Row], name: str, is_table: bool, has_columns: bool) -> list[Listed]:
    """`is_table` is for a CSV, TSV or Excel file. With `has_columns`, a second cell was surely meant as a column."""
    if (listed := _under_a_header(rows, name, is_table)) is not None:
        return listed
    if (listed := _a_column_for_each_category(rows)) is not None:
        return listed
    rows = _without_tags_after_a_space(_without_numbering(rows, name))
    if len(rows) == 1 and len(cells := _cells_of_one_line(rows[0][1])) > 2:
        # The paper's authors put their whole list on one line.
        return [(rows[0][0], cell, "") for cell in cells if cell]
    for number, cells in rows:
        if len(cells) > 2 or not cells[0]:
            raise GcsaError(
                f"{name}, line {number}: expected an entry and at most one category, found {reprlib.repr(cells)}; "
                "put each entry on a line of its own, or add a first line that names the columns entry and category"
            )
    listed = [(number, cells[0], "".join(cells[1:])) for number, cells in rows]
    if doubt := _doubt(listed, has_columns):
        raise GcsaError(f"{name}, line {doubt[0]}: {doubt[1]}")
    return listed


def _under_a_header(rows: list[Row], name: str, is_table: bool) -> list[Listed] | None:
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
            # Tables may stand side by side, each under the same headings.
            entry = [column for column in entry if header[column] == header[entry[0]]]
            kinds = category if len(category) == len(entry) else category[:1] * len(entry) or [-1] * len(entry)
            columns = list(zip(entry, kinds, strict=True))
            return [item for row in rows[place + 1 :] for item in _in_columns(row, header, columns, name)]
    return None


def _in_columns(row: Row, header: list[str], columns: list[tuple[int, int]], name: str) -> Iterator[Listed]:
    number, cells = row[0], dict(enumerate(row[1]))
    if len(cells) > len(header) and columns[-1][0] == len(header) - 1:
        raise GcsaError(f"{name}, line {number}: more cells than headings; put each entry on a line of its own")
    for word, kind in ((cells.get(entry, ""), cells.get(category, "")) for entry, category in columns):
        if kind and not word and len(columns) == 1:
            raise GcsaError(f"{name}, line {number}: expected an entry beside the category {kind!r}")
        # Under entry,category, which a model folder has too, a cell is taken just as it stands.
        words = [word] if header == ["entry", "category"] else _SEVERAL_IN_A_CELL.split(word)
        yield from ((number, word, kind) for word in words if word)


def _a_column_for_each_category(rows: list[Row]) -> list[Listed] | None:
    heads = rows[0][1] if len(rows) > 1 else []
    if len(heads) < 2 or not all(head.endswith(("类", "类词", "类词汇")) for head in heads):
        return None
    if any(len(cells) > len(heads) for _, cells in rows):
        return None
    return [(n, cells[c], head) for c, head in enumerate(heads) for n, cells in rows[1:] if any(cells[c : c + 1])]


def _without_numbering(rows: list[Row], name: str) -> list[Row]:
    """Numbers or bullets before the entries, in a cell of their own or not. One heading may stand above them."""
    for body in (rows, rows[1:]):
        if len(body) < 2:
            continue
        if all(len(cells) > 1 and not cells[0].strip("一二三四五六七八九十") and cells[0] for _, cells in body):
            return [(number, cells[1:]) for number, cells in body]
        if all(cells[0].isdecimal() and len(cells) > 1 for _, cells in body):
            counts_up = all(int(b[0][:18]) == int(a[0][:18]) + 1 for (_, a), (_, b) in pairwise(body))
            has_number_head = body is not rows and _NUMBER_HEAD.fullmatch(rows[0][1][0])
            # In 38,insult and 39,insult, the numbers are the entries.
            if has_number_head or (counts_up and len({cells[1] for _, cells in body}) > len(body) / 2):
                log.info("%s: the first column is taken as the rows' numbers", name)
                return [(number, cells[1:]) for number, cells in body]
    marks = [_LIST_MARK.match(cells[0]) for _, cells in rows]
    if sum(map(bool, marks)) < max(2, len(rows) / 2 + 0.5):
        return rows
    log.info("%s: the numbers or bullets before its entries are left out", name)
    return [
        (n, [cells[0][mark.end() if mark else 0 :], *cells[1:]]) for (n, cells), mark in zip(rows, marks, strict=True)
    ]


def _without_tags_after_a_space(rows: list[Row]) -> list[Row]:
    """A space may also be part of a phrase. So what follows must look like tags: counts, lists, or words that recur."""
    spaced = [(number, cells) for number, cells in rows if _SPACE_AFTER_HAN.search(cells[0])]
    split = [(number, _SPACE_AFTER_HAN.split(",".join(cells), maxsplit=1)) for number, cells in spaced]
    tagged = [(number, parts[0], parts[1]) for number, parts in split if len(parts) == 2 and "," not in parts[0]]
    if len(tagged) < 2 or 2 * len(tagged) <= len(rows):
        return rows
    tags = [tag for _, _, tag in tagged]
    if all(re.fullmatch(r"\d+(\.\d+)?(\s+[a-z]+)?|[a-z]{1,2}", tag) for tag in tags):  # as in a jieba dictionary
        return [(number, cells[0].split()[:1] if len(cells) == 1 else cells) for number, cells in rows]
    if 0 < sum("," in tag for tag in tags) < len(tags) or 3 * len(set(tags)) <= 2 * len(tags):
        categories = {number: [entry, tag] for number, entry, tag in tagged}
        return [(number, categories.get(number, cells)) for number, cells in rows]
    return rows


def _cells_of_one_line(cells: list[str]) -> list[str]:
    return re.split(rf"\s*\|\s*|(?<={_HAN})[/／]|(?<={_HAN})\s+|\s+(?={_HAN})", cells[0]) if len(cells) == 1 else cells


def _doubt(listed: list[Listed], has_columns: bool) -> tuple[int, str] | None:
    """The line and the reason, if this reading is unlikely to be what the list's author meant."""
    with_category = [row for row in listed if row[2]]
    entries, categories = {row[1] for row in with_category}, {row[2] for row in with_category}
    never_recur = len(categories) == len(with_category)
    if len(listed) == len(with_category) >= 3:
        if 3 * len(entries) <= 2 * len(categories):
            return listed[0][0], (
                "the first column repeats, as categories do; "
                "add a first line that names the columns, category,entry or entry,category"
            )
        are_ids = all(re.fullmatch(r"[A-Za-z]{0,3}\d[\d\-/:. ]*", entry) for _, entry, _ in listed[1:])
        if never_recur and are_ids and not "".join(categories).isascii():
            advice = f"if they are ids, add the first line id,entry, and {_SAY_SO}"
            return listed[0][0], f"the entries would all be numbers or dates; {advice}"
    is_rare = 2 * len(with_category) < len(listed) and not has_columns
    if with_category and never_recur and (is_rare or len(with_category) >= 8):
        number, _, category = with_category[0]
        advice = f"give it a line of its own, or {_SAY_SO}"
        return number, f"{category!r} would be a category, but looks like an entry; {advice}"
    marks = [(number, found[0]) for number, entry, _ in listed if (found := _LEFT_INSIDE.search(entry))]
    if len(marks) >= 2 and 2 * len(marks) > len(listed):
        mark = Counter(mark for _, mark in marks).most_common(1)[0][0]
        return marks[0][0], (
            f"most entries would hold {mark!r}, and so would seldom match; "
            f"write each alone on its line, with any category after a tab, or {_SAY_SO}"
        )
    return None
