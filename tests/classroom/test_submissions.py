import io
import zipfile

import pytest

from gcsa_lite import GcsaError
from gcsa_lite.classroom.submissions import Student, find_files, labels, read_roster, with_rosters_student


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


LAYOUTS = {
    "folders": (
        {"ann/01_2024_001_a.ipynb": b"", "bo/x/b.ipynb": b""},
        [("ann", "01_2024_001_a.ipynb"), ("bo", "x/b.ipynb")],
    ),
    "a zip each": (
        {"ann.zip": zipped({"a.ipynb": b"", "__MACOSX/._a.ipynb": b""}), "bo/b.zip": zipped({"b.ipynb": b""})},
        [("ann", "a.ipynb"), ("bo", "b.zip/b.ipynb")],
    ),
    "canvas": (
        {"ann_1201_88001_01_trie.ipynb": b"", "bo_LATE_1202_88002_all.zip": zipped({"b.ipynb": b""}), "notes.txt": b""},
        [("ann", "01_trie.ipynb"), ("bo", "all.zip/b.ipynb"), (None, "notes.txt")],
    ),
    "moodle": (
        {
            "Li Wei_123_assignsubmission_file/a.ipynb": b"",
            "Li Wei_124_assignsubmission_file_/b.ipynb": b"",
            "王芳_9_assignsubmission_file_c.ipynb": b"",
        },
        [("Li Wei_123", "a.ipynb"), ("Li Wei_124", "b.ipynb"), ("王芳", "c.ipynb")],
    ),
}


def handed_in(submissions, scratch):
    """Here a notebook is chapter 2 if its name has a b or a 二, and else chapter 1."""

    def recognise(name, _):
        return (
            ("02_next.ipynb" if {"b", "二"} & set(name[:-6]) else "01_trie.ipynb") if name.endswith(".ipynb") else None
        )

    scratch.mkdir()
    return find_files(submissions, scratch, recognise)


def found_in(submissions, scratch):
    files = handed_in(submissions, scratch)
    label_of = labels(sorted({file.student for file in files if file.student}))
    return [(label_of.get(file.student), file.name) for file in files]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("form", ["folder", "zip", "zip of the folder"])
def test_files_find_their_students_however_they_were_exported(tmp_path, layout, form):
    files, expected = LAYOUTS[layout]
    if form == "folder":
        for name, data in files.items():
            (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "in" / name).write_bytes(data)
    else:
        around = "" if form == "zip" else "class/"
        (tmp_path / "in").write_bytes(zipped({around + name: data for name, data in files.items()}))
    assert found_in(tmp_path / "in", tmp_path / "scratch") == expected


@pytest.mark.parametrize("encoding", ["gbk", "utf-8"])
@pytest.mark.parametrize("place", ["王芳/作业一.ipynb", "郑伟/a.ipynb"])
def test_a_zip_that_does_not_name_its_encoding_keeps_chinese_names(tmp_path, encoding, place):
    name = place.encode(encoding)
    (tmp_path / "in").write_bytes(zipped({"x" * len(name): b""}).replace(b"x" * len(name), name))
    assert found_in(tmp_path / "in", tmp_path / "scratch") == [tuple(place.split("/"))]


def test_nothing_is_unpacked_outside_the_scratch_folder(tmp_path):
    (tmp_path / "in").write_bytes(zipped({"../out.ipynb": b"", "ann/a.ipynb": b"", "bo.zip": b"cut short"}))
    assert found_in(tmp_path / "in", tmp_path / "scratch") == [("ann", "a.ipynb"), ("bo", "bo.zip")]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "scratch"]


def test_a_file_that_is_no_zip_is_refused(tmp_path):
    (tmp_path / "in").write_text("{}")
    with pytest.raises(GcsaError, match="neither a folder nor a zip"):
        found_in(tmp_path / "in", tmp_path / "scratch")


@pytest.mark.parametrize(
    "students",
    [
        {"作业1/20231234-张三.ipynb": "20231234-张三", "作业1/20231235-李四.ipynb": "20231235-李四"},
        {"1班/张三/01_trie.ipynb": "张三", "1班/李四/01_trie.ipynb": "李四", "2班/王五/x.ipynb": "王五"},
        {"1班/张三.ipynb": "1班_张三", "1班/李四.ipynb": "李四", "2班/张三.ipynb": "2班_张三"},
        {"x/y/ann_1201_88001_a.ipynb": "ann", "x/y/20231234_42_9001_a.ipynb": "20231234"},
        {"anon_aB3xY_88001_a.ipynb": "anon_aB3xY", "anon_cD4zQ_88002_a.ipynb": "anon_cD4zQ"},
        {"2023001_张三_实验一.ipynb": "2023001_张三", "2023001_张三_实验二.ipynb": "2023001_张三"},
        {"张三_20261201.ipynb": "张三_20261201", "李四_20261201.ipynb": "李四_20261201"},
        {"1班/2023001_张三.ipynb": "2023001_张三", "1班/2023002_李四_实验二.ipynb": "2023002_李四"},
        {"ann/01_trie.ipynb": "ann", "cy/01_trie.ipynb": "cy", "补交/di/01_trie.ipynb": "di"},
        {"2023001_张三.ipynb": "2023001_张三", "2023001张三 二.ipynb": "2023001_张三", "x.ipynb": "x"},
        {
            f"{name}.ipynb": "2023001_张三"
            for name in ("2023001-zhangsan", "2023001_张三", "San Zhang 2023001", "張三_2023001")
        },
        {"ann_20261201.ipynb": "ann_20261201", "bo_20261201.ipynb": "bo_20261201"},
        {"202301_计科_张三.ipynb": "202301_计科_张三", "202301_计科_李四.ipynb": "202301_计科_李四"},
        {
            "作业/2023001_张三.ipynb": "2023001_张三",
            "作业/2023002_李四.rar": "2023002_李四",
            "作业/名单.xlsx": None,
            "作业/cy.ipynb": "cy",
        },
        {f"计科_2101_{name}.ipynb": f"计科_2101_{name}" for name in ("2023001_张三", "2023002_李四")},
        {"hw1/ann.ipynb": "ann", "hw1/cy.ipynb": "cy", "hw2/ann (1).ipynb": "ann"},
        {"ann/01_trie.ipynb": "ann", "ann/01_trie-Copy1.ipynb": "ann", "ann/old/01_trie.ipynb": "ann"},
        {"ann/mine.ipynb": "ann", "ann/other.ipynb": "ann", "cy/01_trie.ipynb": "cy"},
    ],
    ids=lambda students: next(iter(students)),
)
@pytest.mark.parametrize("around", ["", "course/2026/"])
def test_the_student_is_the_level_that_tells_the_hand_ins_apart(tmp_path, students, around):
    (tmp_path / "in").write_bytes(zipped({around + place: b"" for place in students}))
    found = [student for student, _ in found_in(tmp_path / "in", tmp_path / "scratch")]
    # Of a class of one, the folders above cannot be told from the student's.
    assert found == list(students.values()) or (around and len(set(students.values())) == len(set(found)) == 1)


def test_zips_inside_a_zip_share_one_limit_but_one_students_does_not_stop_the_class(tmp_path, caplog):
    (tmp_path / "in").write_bytes(zipped({f"{n}.zip": zipped({"a": b"0" * 20_000_000}) for n in range(4)}))
    with pytest.raises(GcsaError, match="limit is 50 MB"):
        found_in(tmp_path / "in", tmp_path / "scratch")
    (tmp_path / "in").write_bytes(zipped({"ann.zip": zipped({"a": b"0" * 60_000_000}), "cy/a.ipynb": b""}))
    assert ("cy", "a.ipynb") in found_in(tmp_path / "in", tmp_path / "again") and "not opened" in caplog.text
    assert sum(path.stat().st_size for path in (tmp_path / "again").iterdir()) < 1_000_000


@pytest.mark.parametrize(
    "content",
    [
        "点名册\n序号,学号,姓名\n1,2023001,张三\n2,2023002,Ann Lee\n",
        "2023001 张三\n\nAnn Lee\t2023002",
        "First name;Last name;ID number\n张三;;2023001\nAnn;Lee;2023002\n",
    ],
)
def test_a_roster_reads_the_same_however_it_is_kept(tmp_path, content):
    (tmp_path / "roster").write_text(content, encoding="gbk")
    assert read_roster(tmp_path / "roster") == [Student("张三", "2023001"), Student("Ann Lee", "2023002")]


def test_a_file_goes_to_the_one_student_whom_its_path_names(tmp_path):
    roster = [Student("张三", "2023001"), Student("张三", "2023002"), Student("李四", "2023003"), Student("Ann Lee")]
    places = {
        "2023002张三实验一.ipynb": 1,
        "x/李四/a.ipynb": 2,
        "leeann_7_88001_a.ipynb": 3,
        "2023001.docx": 0,
        "李四的作业.ipynb": 2,
    }
    places |= dict.fromkeys(
        ["张三.ipynb", "李四光.ipynb", "2023001_李四.ipynb", "20230011.ipynb", "2023077_李四.ipynb"]
    )
    (tmp_path / "in").write_bytes(zipped(dict.fromkeys(places, b"")))
    found = [with_rosters_student(file, roster).student for file in handed_in(tmp_path / "in", tmp_path / "scratch")]
    assert found == [None if place is None else roster[place] for place in places.values()]
