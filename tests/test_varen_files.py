"""Reading VAREN's files, and refusing bad ones."""

import os
import pickle
import shutil
import zipfile

import numpy as np
import pytest
import torch
from scipy import sparse
from varen_files import EMPTY_MUSCLES, made_up_model, write_companions, write_current, write_original

from hoofprint.core.errors import HoofprintError
from hoofprint.core.varen import load_varen
from hoofprint.core.varen.pickles import read_pickle, read_tensors


@pytest.fixture(scope="module")
def model():
    return made_up_model()


@pytest.fixture
def folder(tmp_path):
    yield tmp_path / "VAREN é"
    shutil.rmtree(tmp_path)  # each set of files is 60 MB


def muscle_offsets(model, without=()):
    offsets = np.zeros((150, len(model.v_template), 3))
    for muscle, vertices in enumerate(model.muscle_vertices):
        for place, vertex in enumerate(vertices if muscle not in without else []):
            rows = model.Bm[muscle][3 * place : 3 * place + 3]
            offsets[:, vertex] = (rows * model.A[muscle] * model.muscledef[muscle]).T
    return offsets


def write_early(folder):
    """The current names, from before the pickle held the parts and the labels."""
    write_companions(write_current(folder, part2vertices=None, muscle_labels=None))
    return folder


@pytest.mark.parametrize("write", [write_current, write_original, write_early])
def test_each_layout_gives_the_same_model(model, folder, write):
    varen = load_varen(write(folder))
    assert varen.has_muscles and not varen.notices
    np.testing.assert_array_equal(varen.faces, model.f)
    np.testing.assert_allclose(varen.template, model.v_template, atol=1e-6)
    np.testing.assert_allclose(varen.weights, model.weights, atol=1e-6)
    np.testing.assert_allclose(varen.joint_regressor, model.J_regressor, atol=1e-6)
    np.testing.assert_allclose(varen.shape_vertices, model.shapedirs[..., :39].transpose(2, 0, 1), atol=1e-6)
    assert np.abs(varen.offsets - muscle_offsets(model)).max() < 1e-7 < np.abs(varen.offsets).max() / 1000


def test_the_made_up_files_hold_every_trap(model):
    filled = [vertices for vertices in model.muscle_vertices if vertices]
    assert sum(vertices != sorted(vertices) for vertices in filled) > 50
    assert sum(vertices != list(set(sorted(vertices))) for vertices in filled) > 20  # noqa: C414
    assert not any(model.muscle_vertices[muscle] for muscle in EMPTY_MUSCLES)
    assert sum(map(len, filled)) < 0.8 * len(model.labels), "some labelled vertices have no muscle"
    assert (model.weights > 1e-3).sum(1).max() > 4
    np.testing.assert_allclose((model.J_regressor @ model.v_template)[:2], 0, atol=1e-9)


def test_without_the_heads_list_its_muscles_are_left_out_and_named(model, folder):
    varen = load_varen(write_original(folder, head_list=False))
    muscled = np.concatenate(model.muscle_vertices)
    wrong = np.unique(model.labels[np.setdiff1d(model.parts["Head"], muscled)]).tolist()
    (notice,) = varen.notices
    assert wrong and f"pred_net_100.pth: muscles {', '.join(map(str, wrong))} do not match" in notice
    assert np.abs(varen.offsets - muscle_offsets(model, wrong)).max() < 1e-7


def test_a_folder_is_read_again_only_when_it_changes(folder):
    first = load_varen(write_current(folder))
    assert load_varen(folder) is first
    (folder / "varen.pth").unlink()
    assert not load_varen(folder).has_muscles
    assert "varen.pth is missing" in load_varen(folder).notices[0]


@pytest.mark.parametrize("protocol", range(6))
def test_every_protocol_of_pickle_is_read(tmp_path, protocol):
    array = np.arange(12.0).reshape(3, 4)
    values = {
        "plain": array,
        "by_columns": np.asfortranarray(array),
        "big_endian": array.astype(">i4"),
        "csc": sparse.csc_matrix(array),
        "csr": sparse.csr_matrix(array),
        "scalars": [[np.int64(number) for number in row] for row in array],
        "objects": np.array([*array, None], object)[:3],
    }
    (tmp_path / "a.pkl").write_bytes(pickle.dumps(values | {"empty": np.zeros(0)}, protocol))
    read = read_pickle(tmp_path / "a.pkl", [*values, "empty"])
    assert read.pop("empty").shape == (0,) and read.keys() == values.keys()
    assert all(np.array_equal(value, array) for value in read.values())


def test_a_pickle_of_python_2_is_read(tmp_path):
    """Its strings are bytes, and its modules have older names."""
    text = (
        b"(dS'a'\nccopy_reg\n_reconstructor\n(cchumpy.ch\nCh\nc__builtin__\nobject\nNtR(dS'x'\n"
        b"cnumpy.core.multiarray\n_reconstruct\n(cnumpy\nndarray\n(I0\ntS'b'\ntR(I1\n(I2\nt"
        b"cnumpy\ndtype\n(S'u1'\nI0\nI1\ntR(I3\nS'|'\nNNNI-1\nI-1\nI0\ntbI00\nS'\\x07\\xfe'\ntbsbs."
    )
    (tmp_path / "a.pkl").write_bytes(text)
    assert read_pickle(tmp_path / "a.pkl", ["a"])["a"].tolist() == [7, 254]


def test_tensors_are_read_as_torch_reads_them(tmp_path):
    whole = torch.randn(4, 5, 6)
    views = whole, whole[1:, ::2].permute(2, 0, 1), whole[2, 3, 4], whole[:0], whole[0, 0].expand(3, 6)
    torch.save(dict(enumerate([*views, whole.half(), whole.double(), whole.long(), whole > 0])), tmp_path / "a.pt")
    read = read_tensors(tmp_path / "a.pt", lambda key: True)
    for key, tensor in torch.load(tmp_path / "a.pt", weights_only=True).items():
        np.testing.assert_array_equal(read[str(key)], tensor.numpy(), strict=True)


class MakesAFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.mark.parametrize(
    "name", ["varen_smal_real_horse.pkl", "varen_smal_real_horse_seg_data.pkl", "pred_net_100.pth"]
)
def test_a_name_outside_the_list_is_refused_and_never_called(folder, name):
    path, entries = write_original(folder) / name, {"unused": MakesAFolder(folder / "ran")}
    torch.save(entries, path) if name.endswith(".pth") else path.write_bytes(pickle.dumps(entries))
    with pytest.raises(HoofprintError, match=rf"{name} names {os.name}\.mkdir"):
        load_varen(folder)
    assert not (folder / "ran").exists()


def test_labels_that_are_a_pickle_are_refused(folder):
    np.save(write_original(folder) / "varen_muscle_vertex_labels.npy", np.array([MakesAFolder(folder / "ran")]))
    with pytest.raises(HoofprintError, match="labels.npy is damaged"):
        load_varen(folder)
    assert not (folder / "ran").exists()


@pytest.mark.parametrize("name", ["VAREN.pkl", "varen.pth"])
def test_a_damaged_file_is_refused_by_name(folder, name):
    whole = (write_current(folder) / name).read_bytes()
    for damaged in (b"", b"<html>Please sign in</html>", whole[: len(whole) // 2], pickle.dumps([1, 2])):
        (folder / name).write_bytes(damaged)
        with pytest.raises(HoofprintError, match=f"{name} is damaged"):
            load_varen(folder)


def test_a_tensor_that_outruns_its_data_is_refused(tmp_path):
    torch.save({"a": torch.ones(100)}, tmp_path / "whole.pt")
    with zipfile.ZipFile(tmp_path / "whole.pt") as whole, zipfile.ZipFile(tmp_path / "cut.pt", "w") as cut:
        for name in whole.namelist():
            cut.writestr(name, b"" if name.endswith("data/0") else whole.read(name))
    with pytest.raises(HoofprintError, match="cut.pt is damaged"):
        read_tensors(tmp_path / "cut.pt", lambda key: True)


@pytest.mark.parametrize(
    ("key", "change", "cause"),
    [
        ("v_template", lambda model: None, "it has no v_template"),
        ("v_template", lambda model: "horse", "v_template is not an array of numbers"),
        ("v_template", lambda model: model.v_template * np.nan, "not finite"),
        ("v_template", lambda model: model.v_template[:, [0, 2, 1]], "stands along"),
        ("f", lambda model: model.f + 1, "f should hold whole numbers"),
        ("f", lambda model: model.f.astype(int) - 1, "f should hold whole numbers"),
        ("f", lambda model: model.f[:0], "no triangles"),
        ("weights", lambda model: model.weights[:, :36], r"weights has the shape \(\d+, 36\)"),
        ("weights", lambda model: model.weights / 2, "add up to 1"),
        ("shapedirs", lambda model: model.shapedirs[..., :10], "10 directions"),
        ("kintree_table", lambda model: np.array([range(-1, 37), range(38)]), "tree of joints"),
        ("muscle_labels", lambda model: model.labels + 1, "from 0 to 75"),
        ("muscle_labels", lambda model: 75 - model.labels, "varen.pth .* not those of VAREN.pkl"),
        ("part2vertices", lambda model: model.parts | {"Neck": [10**6]}, "Neck should hold"),
        ("part2vertices", lambda model: {"Head": [0]}, "it has no Pelvis"),
    ],
)
def test_another_layout_is_refused_with_its_cause(model, folder, key, change, cause):
    with pytest.raises(HoofprintError, match=cause) as refusal:
        load_varen(write_current(folder, posedirs=None, **{key: change(model)}))
    assert "VAREN.pkl" in str(refusal.value)


def test_a_checkpoint_of_something_else_is_refused(folder):
    torch.save(torch.nn.Linear(2, 2).state_dict(), write_current(folder) / "varen.pth")
    with pytest.raises(HoofprintError, match="varen.pth .* has no betas_muscle_predictor.A"):
        load_varen(folder)


def test_missing_files_are_named(folder):
    with pytest.raises(HoofprintError, match="VAREN é holds neither VAREN.pkl nor varen_smal_real_horse.pkl"):
        load_varen(folder)
    (write_original(folder) / "varen_smal_real_horse_seg_data.pkl").unlink()
    with pytest.raises(HoofprintError, match="seg_data.pkl is missing"):
        load_varen(folder)
