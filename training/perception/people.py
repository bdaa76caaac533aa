"""Train the head that finds people, on the frozen backbone. Seeded; the features are kept in WORK/people/views."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
import tyro
from torch.nn import functional

from ...core.perception.backbone import CROP_PX
from ...core.perception.crops import PADDING_RGB, box_of, warp
from ...core.perception.head import MASK_PX
from ...core.perception.network import Network
from ...core.perception.people import PeopleHead, without_people
from ..weights import save_weights
from .degrade import degrade
from .labelled import items_of, read_picture, split
from .sheets import Batch, joined, rows_of
from .teacher_people import frames_of_footage, people_path

VIEWS_AT_ONCE = 8
SHARES = {"with people": 0.45, "pasted": 0.3, "without": 0.25}
LEAST_STEADINESS = 0.6
"""Of what the teacher may take for a person, the share of which it must be sure."""
ON_HORSE_WEIGHT = 5


class Source(NamedTuple):
    picture: np.ndarray
    people: np.ndarray
    """uint8"""
    box: np.ndarray
    """The horse's."""


def sources_of(data: Path, work: Path, held_out: bool) -> tuple[list[Source], list[Source]]:
    """Pictures with people, and without. Those where the teacher took the horse for a person are left out."""
    web, crowded, empty = data / "photos" / "web", [], []
    for item in items_of(web, held_out):
        source = _source(web / item["image"], work)._replace(box=np.reshape(item["box"], (2, 2)))
        seen = [point for name, point in item["points"].items() if name not in item["hidden"]]
        columns, rows = np.reshape(seen, (-1, 2)).astype(int).clip(0, len(source.people) - 1).T
        if (source.people[rows, columns] > 127).sum() < 3:
            (crowded if source.people.any() else empty).append(source)
    if not held_out:
        crowded += [_source(path, work) for path in frames_of_footage(work)]
    zebras = split(sorted((data / "photos" / "unlabelled-zebras").glob("*.jpg")), held_out)
    return [each for each in crowded if _teaches(each)], empty + [_source(path, None) for path in zebras[::3]]


def _teaches(source: Source) -> bool:
    """Whether the teacher was sure of the people, and they are not mere onlookers."""
    (left, top), (right, bottom) = source.box.clip(0).astype(int)
    sure, possible = source.people > 186, source.people > 69
    return bool(sure.sum() > LEAST_STEADINESS * possible.sum() and sure[top:bottom, left:right].sum() > sure.sum() / 4)


def _source(path: Path, work: Path | None) -> Source:
    picture = read_picture(path)
    people = cv2.imread(str(people_path(work, path)), cv2.IMREAD_GRAYSCALE) if work else 0 * picture[..., 0]
    return Source(picture, np.asarray(people), np.array([[0.08], [0.92]]) * picture.shape[1::-1])


def _view(source: Source, box: np.ndarray, fill: float, centre: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """[CROP_PX, CROP_PX, 4] Colours and people. The box's longer side takes `fill` of it, around `centre`."""
    angle, stretch = rng.normal(0, 0.12), np.exp(rng.normal(0, 0.12))
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = turn * (rng.choice((-1, 1)) * stretch, 1 / stretch) * fill * CROP_PX / np.ptp(box, axis=0).max()
    affine = np.c_[linear, centre * CROP_PX - linear @ box.mean(0)]
    return warp(np.dstack([source.picture, source.people]), affine, CROP_PX, (*PADDING_RGB, 0)).astype(np.float32)


def random_view(crowded: list[Source], empty: list[Source], rng: np.random.Generator) -> np.ndarray:
    """Few photos have riders, so people are also pasted onto other horses, and their clothes change colour."""
    kind = rng.choice(list(SHARES), p=list(SHARES.values()))
    person, horse = crowded[rng.integers(len(crowded))], empty[rng.integers(len(empty))]
    shown = person if kind == "with people" else horse
    view = _view(shown, shown.box, rng.uniform(0.6, 0.95), rng.normal(0.5, 0.05, 2), rng)
    if kind == "pasted":
        pasted = _view(person, box_of(person.people > 127), rng.uniform(0.4, 0.7), rng.normal((0.5, 0.4), 0.08), rng)
        alpha, pasted[..., 3] = (pasted[..., 3:] / 85 - 1).clip(0, 1), 255
        view += alpha * (pasted - view)
    if rng.random() < 0.4:
        dyed = 255 * (view[..., rng.permutation(3)] / 255) ** np.exp(rng.normal(0, 0.4))
        view[..., :3] += view[..., 3:] / 255 * (dyed - view[..., :3])
    return view


@torch.no_grad()
def read_views(network: Network, views: list[np.ndarray]) -> Batch:
    layers = torch.tensor(np.stack(views), device=network.device).permute(0, 3, 1, 2) / 255
    crops = (255 * degrade(layers[:, :3])).round().byte().permute(0, 2, 3, 1)
    features = network.backbone(crops)
    return {
        "crop": crops,
        "features": features.half(),
        "horse": network.head(features, crops).mask.sigmoid(),
        "people": functional.interpolate(layers[:, 3:], MASK_PX, mode="bilinear", antialias=True)[:, 0],
    }


def kept_views(network: Network, data: Path, work: Path, count: int, seed: int, held_out: bool) -> Batch:
    folder, sources, batches = work / "people" / "views", sources_of(data, work, held_out), []
    folder.mkdir(exist_ok=True)
    for number in range(count // VIEWS_AT_ONCE):
        if not (path := folder / f"{seed}-{held_out:d}-{number}.pt").exists():
            rng = np.random.default_rng([seed, held_out, number])
            torch.manual_seed(rng.integers(2**31))
            torch.save(read_views(network, [random_view(*sources, rng) for _ in range(VIEWS_AT_ONCE)]), path)
        batches.append(torch.load(path, network.device, weights_only=True))
    return joined(batches)


@torch.no_grad()
def validate(head: PeopleHead, views: Batch) -> str:
    logits = head.eval()(views["features"].float(), views["crop"])
    found = without_people(views["horse"], 0 * views["horse"], logits)[0] < 0.5
    horse, people = views["horse"] > 0.5, views["people"] > 0.5
    removed, lost = (found[horse & each].float().mean() for each in (people, ~people))
    return f"The mask loses {removed:.1%} of the people in it, and {lost:.2%} of the horse."


def train(
    data: Path,
    work: Path,
    /,
    views: int = 1120,
    steps: int = 700,
    batch_size: int = 16,
    seed: int = 0,
    device: str = "cpu",
) -> None:
    """Write WORK/people.safetensors."""
    network = Network(device)
    training, validation = (kept_views(network, data, work, *each) for each in ((views, seed, False), (96, 0, True)))
    torch.manual_seed(seed)
    head = PeopleHead().to(device)
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=steps, pct_start=0.1)
    for _ in range(steps):
        batch = rows_of(training, torch.randint(len(training["crop"]), (batch_size,), device=device))
        logits = head(batch["features"].float(), batch["crop"])
        optimiser.zero_grad()
        weights = 1 + ON_HORSE_WEIGHT * batch["horse"]
        functional.binary_cross_entropy_with_logits(logits, batch["people"].clamp(0, 1), weights).backward()
        optimiser.step()
        schedule.step()
    print(validate(head, validation))
    save_weights(head, work / "people.safetensors")


if __name__ == "__main__":
    tyro.cli(train)
