import json

import pytest
from openpyxl import Workbook

from gcsa_lite import GcsaError
from gcsa_lite.files.word_lists import read_lexicon

PLAIN = dict.fromkeys(["毒品", "枪支", "假钞"])
SORTED = {"毒品": "禁品类", "枪支": "禁品类", "假钞": "欺诈类"}


def read(folder, name, content):
    (folder / name).write_text(content, encoding="utf-8")
    return read_lexicon(str(folder / name))


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", "编号,内容\n7,毒品\n9,枪支\n12,假钞", PLAIN),
        ("a.txt", "序号\t禁用词\n1\t毒品\n2\t枪支\n3\t假钞", PLAIN),
        ("a.csv", ",word\n0,毒品\n1,枪支\n2,假钞", PLAIN),
        ("a.csv", "1,毒品,禁品类\n2,枪支,禁品类\n3,假钞,欺诈类", SORTED),
        ("a.txt", "1、毒品\n2、枪支\n3、假钞", PLAIN),
        ("a.txt", "（1）毒品\n（2）枪支\n（3）假钞", PLAIN),
        ("a.txt", "1.毒品\n2.vx\n4.假钞", dict.fromkeys(["毒品", "vx", "假钞"])),
        ("a.txt", "九、毒品\n十、枪支\n十一、假钞", PLAIN),
        ("a.txt", "月入1,000\n毒品,drugs", {"月入1,000": None, "毒品": "drugs"}),
        ("a.txt", "社会 败类\n民族 败类", dict.fromkeys(["社会 败类", "民族 败类"])),
        ("a.txt", "1. 毒品\n4. 枪支\n9. 假钞", PLAIN),
        ("a.txt", "888.com\n889.cc", dict.fromkeys(["888.com", "889.cc"])),
        ("a.txt", "毒品\n枪支，假钞\n毒品", PLAIN),
        ("a.txt", "毒品,禁品\n枪支,禁品\n假钞", PLAIN | {"毒品": "禁品", "枪支": "禁品"}),
        ("a.txt", "毒品 300\n枪支 25\n假钞 7", PLAIN),
        ("a.txt", "1.毒品\n2.枪支\n3.假钞", PLAIN),
        ("a.txt", "一、毒品\n二、枪支\n三、假钞", PLAIN),
        ("a.txt", "①毒品\n②枪支\n③假钞", PLAIN),
        ("a.txt", "毒品/枪支/假钞", PLAIN),
        ("a.csv", "分类,敏感词\n禁品类,毒品、枪支\n欺诈类,假钞", SORTED),
        ("a.csv", "敏感词,分类,敏感词,分类\n毒品,禁品类,假钞,欺诈类\n枪支,禁品类", SORTED),
        ("a.txt", "88,slang\n250,insult\n38,rude", {"88": "slang", "250": "insult", "38": "rude"}),
        ("a.md", "- 毒品\n- 枪支\n- 假钞", PLAIN),
        ("a.txt", "毒品 30 n\n枪支 4\n假钞", PLAIN),
        ("a.txt", "毒品 禁品类\n枪支 禁品类\n假钞 欺诈类", SORTED),
        ("a.txt", "毒品 | 枪支 | 假钞", PLAIN),
        ("a.txt", "毒品 枪支　假钞", PLAIN),
        ("a.csv", "禁品类,欺诈类\n毒品,假钞\n枪支,", SORTED),
        ("a.txt", '[\n "毒品",\n "枪支",\n "假钞"\n]', PLAIN),
        ("a.json", '{"words": ["毒品", "枪支", "假钞"]}', PLAIN),
        ("a.json", '{"禁品类": ["毒品", "枪支"], "欺诈类": ["假钞"]}', SORTED),
        ("a.json", json.dumps(SORTED), SORTED),
        ("a.json", json.dumps([{"id": 1, "word": word, "type": kind} for word, kind in SORTED.items()]), SORTED),
        ("a.txt", "250\n251\n252", dict.fromkeys(["250", "251", "252"])),
        ("a.txt", "38,insult\n39,insult\n250,insult", dict.fromkeys(["38", "39", "250"], "insult")),
        ("a.txt", "dark net\nno way\n3 way\n出售 枪支", dict.fromkeys(["dark net", "no way", "3 way", "出售 枪支"])),
        ("a.txt", "毒品\t禁品\n枪支\n假钞", PLAIN | {"毒品": "禁品"}),
        ("a.txt", "entry,category\n出售 枪支\n出售 假钞", dict.fromkeys(["出售 枪支", "出售 假钞"])),
        ("a.txt", "[微笑]\n毒品\n枪支", dict.fromkeys(["[微笑]", "毒品", "枪支"])),
    ],
)
def test_a_list_gives_the_entries_that_it_means(tmp_path, name, content, expected):
    assert read(tmp_path, name, content) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("分类,敏感词\n禁品,毒品,枪支", "line 2: .*no more cells than headings"),
        ("['毒品', '枪支', '假钞']", "line 1: a list in Python's"),
        ('{"blacklist": ["毒品"], "whitelist": ["禁毒"]}', "holds whitelist.*--allow"),
        ('["毒品",\n "枪支"', "line 2: not valid JSON"),
        ('[{"name": "毒品", "level": 1}]', "cannot tell the entries"),
    ],
)
def test_a_doubtful_list_is_refused_with_its_file_its_line_and_the_mend(tmp_path, content, message):
    with pytest.raises(GcsaError, match=f"a.txt.*{message}"):
        read(tmp_path, "a.txt", content)


def test_a_workbook_gives_the_entries_of_every_sheet(tmp_path):
    book = Workbook()
    for row in (["词库"], [], ["序号", "敏感词", "分类"], [1, "毒品", "禁品"], [2, 250.0]):
        book.active.append(row)
    book.create_sheet("more")["B2"] = "假钞"
    book.create_sheet("empty")
    book.save(tmp_path / "a.xlsx")
    for literal in (False, True):
        assert read_lexicon(tmp_path / "a.xlsx", literal=literal) == {"毒品": "禁品", "250": None, "假钞": None}


@pytest.mark.parametrize(
    ("content", "first", "message"),
    [
        ("毒品|1\n枪支|2", "毒品|1", "line 1: most entries hold marks"),
        ("'毒品',\n'枪支',", "'毒品'", "line 1: most entries hold marks"),
        ("104,毒品\n377,枪支\n512,假钞", "104", "line 1: '毒品' is taken as a category"),
        ("".join(f"甲{n},乙{n}\n" for n in range(9)), "甲0", "line 1: '乙0' is taken as a category"),
        ("1. 毒品\n2. 枪支\n假钞", "1. 毒品", "line 3: it has not the layout"),
    ],
)
def test_a_doubtful_list_stands_as_it_is_with_a_warning(tmp_path, caplog, content, first, message):
    caplog.set_level("INFO", "gcsa_lite")
    assert next(iter(read(tmp_path, "a.txt", content))) == first and f"a.txt, {message}" in caplog.text


@pytest.mark.parametrize(
    "content", ["1. 毒品\n2. 枪支", "- 毒品\n- 枪支", "毒品 3 n\n枪支 4 n", "毒品|枪支|假钞", "毒品 甲,乙\n枪支 丙"]
)
def test_a_cut_is_told_in_one_line_and_can_be_turned_off(gcsa, tmp_path, content):
    (path := tmp_path / "a.txt").write_text(content, encoding="utf-8")
    cut, literal = (gcsa("detect", "--lexicon", path, *more, stdin="毒品") for more in ([], ["--literal-lexicon"]))
    [told] = cut.stderr.splitlines()
    assert f"{content.splitlines()[0]!r} is read as '毒品'" in told and "--literal-lexicon" in told
    assert '"start"' in cut.stdout and '"start"' not in literal.stdout and not literal.stderr
    assert list(read_lexicon(path, literal=True)) == content.splitlines()


@pytest.mark.parametrize("header", ["", "category,word\n"])
def test_a_few_odd_lines_in_a_long_list_cost_only_themselves(tmp_path, caplog, header):
    lines = "".join(f"{',' if header else ''}词{number}\n" for number in range(20))
    assert len(read(tmp_path, "a.txt", f"{header}{lines}甲，乙，丙")) == 20 and "left out: 1" in caplog.text


@pytest.mark.parametrize("cases", ["word-lists.jsonl", "plain-lists.jsonl"])
def test_the_lists_that_other_filters_misread(shared, tmp_path, cases):
    for case in map(json.loads, (shared / "cases" / cases).read_text(encoding="utf-8").splitlines()):
        assert list(read(tmp_path, case["name"], case["content"])) == case["entries"], case["id"]


def test_the_public_lexicon_of_slurs_is_read(shared):
    [path] = (shared / "data").glob("*/SexHateLex*")
    assert len(read_lexicon(path)) > 2900
