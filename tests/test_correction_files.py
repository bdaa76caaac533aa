"""The user's own masks and landmarks, as their tools write them."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from studio import SIZE, film

from hoofprint.core.body.skeleton import LANDMARKS
from hoofprint.core.correction.body_parts import landmark_of
from hoofprint.core.correction.corrections import Corrections
from hoofprint.core.correction.overrides import overridden
from hoofprint.core.errors import HoofprintError
from hoofprint.core.video import write_video

NOSE, LEFT, RIGHT = (LANDMARKS.index(name) for name in ("nose", "carpus.L", "carpus.R"))


@pytest.fixture(scope="module")
def mattes():
    return []


@pytest.fixture(scope="module")
def truth(tmp_path_factory, mattes):
    folder = tmp_path_factory.mktemp("own") / "shot"
    result = film(folder, [0, 30, 180], retouch=lambda picture, mask, row: mattes.append(255 * mask.astype(np.uint8)))
    return replace(
        result,
        evidence=replace(result.evidence, headings=np.eye(24)[[0, 2, 12]], side_odds=np.zeros((3, len(LANDMARKS)))),
    )


def with_files(truth, **files):
    blank = replace(truth.evidence, masks=0 * truth.evidence.masks, landmarks=truth.evidence.landmarks + 5)
    files = {name: value if name == "masks_start" else str(value) for name, value in files.items()}
    return overridden(blank, truth.footage, Corrections(**files))


def palette(matte):
    image = Image.fromarray(matte // 255).convert("P")
    image.putpalette([0, 0, 0, 128, 0, 0])
    return image


MASK_FORMS = {
    "grey": Image.fromarray,
    "labels": lambda matte: Image.fromarray(matte // 255),
    "16 bits": lambda matte: Image.fromarray(matte.astype(np.uint16) * 257),
    "alpha": lambda matte: Image.fromarray(np.dstack([255 + 0 * matte] * 3 + [matte])),
    "opaque red": lambda matte: Image.fromarray(np.dstack([matte, 0 * matte, 0 * matte, 255 + 0 * matte])),
    "palette": palette,
    "half size": lambda matte: Image.fromarray(matte).reduce(2),
}


@pytest.mark.parametrize("form", [*MASK_FORMS, "video"])
def test_masks_in_any_form_become_the_evidence(truth, mattes, tmp_path, form):
    if form == "video":
        write_video(path := tmp_path / "roto.mp4", (np.dstack([matte] * 3) for matte in mattes), 24)
    else:
        for row, matte in enumerate(mattes):
            MASK_FORMS[form](matte).save(path := tmp_path / f"roto_v2.{1001 + row}.png")
    own = with_files(truth, masks=path)
    assert own.masks.all() and np.abs(own.evidence.masks - truth.evidence.masks.astype(int)).mean() < 2


def test_a_few_masks_need_their_start(truth, mattes, tmp_path):
    Image.fromarray(mattes[1]).save(tmp_path / "0002.png")
    with pytest.raises(HoofprintError, match="--masks-start"):
        with_files(truth, masks=tmp_path)
    assert with_files(truth, masks=tmp_path, masks_start=1).masks.tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [(lambda matte: 255 - matte, "Invert"), (lambda matte: matte.T, "300x400"), (np.zeros_like, "covers no part")],
)
def test_wrong_masks_are_refused(truth, mattes, tmp_path, spoil, message):
    Image.fromarray(spoil(mattes[0])).save(tmp_path / "0.png")
    with pytest.raises(HoofprintError, match=message):
        with_files(truth, masks=tmp_path)


def predictions(truth):
    points = truth.evidence.landmarks - 0.5
    rows = [[row, *points[row, NOSE], 0.9, *points[row, side], 0.9] for row, side in enumerate((RIGHT, RIGHT, LEFT))]
    rows[1][3] = 0.2
    header = [
        ["scorer", *["DLC"] * 6],
        ["bodyparts", *["Nose"] * 3, *["Nearknee"] * 3],
        ["coords", *["x", "y", "likelihood"] * 2],
    ]
    return "".join(",".join(map(str, row)) + "\n" for row in header + rows)


@pytest.mark.parametrize(
    "saved",
    [str, lambda text: "\ufeff" + text.replace(",", ";").replace(".", ",").replace("\n", "\r\n") + ";;;;;;\r\n"],
    ids=["as written", "by a German spreadsheet"],
)
def test_predictions_replace_ours_where_they_are_likely(truth, tmp_path, saved):
    (path := tmp_path / "horseDLC.csv").write_bytes(saved(predictions(truth)).encode())
    own = with_files(truth, landmarks=path)
    assert np.argwhere(own.landmarks).tolist() == [[0, NOSE], [0, RIGHT], [1, RIGHT], [2, NOSE], [2, LEFT]]
    assert np.allclose(own.evidence.landmarks[own.landmarks], truth.evidence.landmarks[own.landmarks], atol=1e-3)


def test_labelled_frames_of_several_animals_give_this_horses(truth, tmp_path):
    x, y = truth.evidence.landmarks[2, NOSE] - 0.5
    (path := tmp_path / "CollectedData.csv").write_text(
        "scorer,,,a,a,a,a\nindividuals,,,other,other,ours,ours\nbodyparts,,,nose,nose,nose,nose\ncoords,,,x,y,x,y\n"
        f"labeled-data,take1,img002.png,{x + 60},{y},{x},{y}\nlabeled-data,take1,img000.png,,,,\n"
    )
    own = with_files(truth, landmarks=path)
    assert np.argwhere(own.landmarks).tolist() == [[2, NOSE]]
    assert own.evidence.landmarks[2, NOSE] == pytest.approx((x + 0.5, y + 0.5))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: "frame,x,y\n0,1,2", "no CSV file of DeepLabCut"),
        (lambda text: text.replace("Nose", "part1").replace("Nearknee", "part2"), "no likely point of a known body"),
        (lambda text: text.replace("0.9", "high", 1), "'high' in line 4"),
        (lambda text: text.replace("\n2,", "\n1,"), "frame 1 twice"),
        (lambda text: text[:-12], "cut short in line 6"),
        (lambda text: text.replace("x,y", "y,x").replace("Nearknee", "poll"), f"not on this horse.*{SIZE[0]}x"),
    ],
)
def test_a_bad_table_is_refused(truth, tmp_path, spoil, message):
    (path := tmp_path / "labels.csv").write_text(spoil(predictions(truth)))
    with pytest.raises(HoofprintError, match=message):
        with_files(truth, landmarks=path)


@pytest.mark.parametrize(
    ("name", "meaning"),
    [
        ("fore_hoof.L", ("fore_hoof", "L")),
        ("Offhindfetlock", ("hind_fetlock", "far")),
        ("back_right_paw", ("hind_hoof", "R")),
        ("back_left_knee", ("hock", "L")),
        ("LeftFrontKnee", ("carpus", "L")),
        ("RH_hoof", ("hind_hoof", "R")),
        ("Wither", ("withers", "")),
        ("tail_base", ("tail_base", "")),
        ("Eye", ("eye", "near")),
        ("Midshoulder", None),
        ("left_earbase", None),
        ("back_end", None),
    ],
)
def test_body_parts_are_known_by_their_usual_names(name, meaning):
    assert landmark_of(name) == meaning
