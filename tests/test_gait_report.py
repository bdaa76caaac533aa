"""`hoofprint gait`, and the files that it writes."""

import csv
import json
import re
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser

import pytest
from test_gait import STORED, acted

from hoofprint.cli import run
from hoofprint.core.result_file import save_result

NAME = "=1+1 <b>é馬 & 'x', $y$"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.text += data


def gait(folder, results, *options):
    paths = [folder / f"{name}.hoofprint.npz" for name in results]
    for path, result in zip(paths, results.values(), strict=True):
        save_result(result, path)
    return run(["gait", *map(str, paths), "-o", str(folder / "out"), *options])


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder, canter = tmp_path_factory.mktemp("gait"), acted("canter_left")
    canter.motion.confidence[:5] = 0
    trot = replace(STORED, footage=replace(STORED.footage, path="/films/<i>.mp4"))
    visits = {"trot": trot, "canter": canter, "photo": acted("stand", 1, fps=1), "short": acted("walk", 0.6)}
    assert (
        gait(folder, visits | {NAME.replace("<b>", "") if sys.platform == "win32" else NAME: trot}, "--reject", "1,2:3")
        == 0
    )
    return folder / "out"


def test_the_json_has_each_visits_gait_and_figures(report):
    summary = json.loads((report / "gait.json").read_text())
    trot, canter, photo, short, _ = summary["visits"]
    assert [summary["gait"], canter["gait"], photo["gait"], short["gait"]] == ["trot", "canter", "stand", "walk"]
    assert trot["gaits"][0]["figures"]["stride_time_s"] == {"mean": pytest.approx(0.71, abs=0.01), "sd": None, "n": 1}
    assert canter["lead"] == "left" and canter["filled_in_frames"] == [0, 1, 2, 3, 4]
    assert 3 not in canter["gaits"][0]["strides"] and "head_mindiff_mm" not in canter["gaits"][0]["figures"]
    assert photo["standing"]["left_carpus_angle_deg"]["mean"] == pytest.approx(180, abs=8)


def test_the_tables_mark_what_is_left_out(report):
    strides = [row for row in rows_of(report / "strides.csv") if row["visit"] == "1"]
    assert [row["status"] for row in strides] == ["rejected", "used"] and float(strides[1]["speed_m_s"]) > 3
    frames = [row for row in rows_of(report / "joints.csv") if row["visit"] == "2"]
    assert len(frames) == 100 and float(frames[50]["time_s"]) == 2
    assert [(row["filled_in"], bool(row["left_hock_deg"])) for row in frames[4:6]] == [("1", False), ("0", True)]


def test_the_page_stands_alone_and_never_diagnoses(report):
    page = Page(report / "gait.html")
    assert "svg" in page.tags and all(link.startswith(("#", "data:")) for link in page.links)
    for words in ("Visits side by side", "Canter, left lead", "5 of 100 frames are filled in", "rejected by you"):
        assert words in page.text
    for path in report.iterdir():
        assert not re.search(r"lame|sound|\bnan\b", path.read_text(encoding="utf-8"), re.IGNORECASE)


def test_names_stay_plain_text(report):
    page, name = Page(report / "gait.html"), json.loads((report / "gait.json").read_text())["visits"][-1]["name"]
    assert name.startswith("=1+1") and name in page.text and "<i>.mp4" in page.text and not page.tags & {"b", "i"}
    for table in (report / "strides.csv", report / "joints.csv"):
        assert table.read_bytes().startswith(b"\xef\xbb\xbf") and rows_of(table)[-1]["name"] == f"'{name}"


def test_only_an_untouched_report_is_replaced(tmp_path, capsys):
    visit, table = {"a": acted("stand", 1)}, tmp_path / "out" / "joints.csv"
    assert gait(tmp_path, visit) == 0
    first = {path: path.read_bytes() for path in table.parent.iterdir()}
    assert gait(tmp_path, visit) == 0 and first == {path: path.read_bytes() for path in table.parent.iterdir()}
    table.write_text("my notes")
    assert gait(tmp_path, visit) == 1 and "joints.csv" in capsys.readouterr().err and table.read_text() == "my notes"
    assert gait(tmp_path, visit, "--overwrite") == 0 and table.read_bytes() == first[table]


@pytest.mark.parametrize(
    ("reject", "status", "message"), [("7", 1, "a has no stride 7"), ("2:1", 1, "visit 2"), ("x", 2, "no list")]
)
def test_a_bad_rejection_gives_a_message_and_no_files(tmp_path, capsys, reject, status, message):
    assert gait(tmp_path, {"a": STORED}, "--reject", reject) == status
    assert message in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_the_report_does_not_wait_for_torch():
    script = "import sys, hoofprint.core.gait.report; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
