"""Run the frozen backbone once over seeded examples, so that training costs only the head."""

from pathlib import Path

import numpy as np
import torch
import tyro
from safetensors.numpy import save_file

from ...core.perception.backbone import Backbone, load_backbone
from .augment import Example, example
from .labelled import Labelled, items_of, photo, read_picture, rendered, split, without_horse

SHARD_SIZE = 100
SOURCES = ("rendered", "web", "barn", "outline", "no-horse", "ridden")
WIDE_SHARE = 0.1


class Sources:
    def __init__(self, data: Path, work: Path, held_out: bool) -> None:
        self.work = work
        self.folders = {name: data / "photos" / name for name in ("web", "barn", "outline")} | {
            "ridden": work / "ridden"
        }
        self.items = {name: items_of(folder, held_out) for name, folder in self.folders.items() if folder.exists()}
        self.backgrounds: list[Path] = split(sorted((data / "photos" / "no-horse").glob("*.jpg")), held_out)

    def draw(self, name: str, number: int, rng: np.random.Generator) -> Labelled:
        if name == "rendered":
            return rendered(rng, self.backgrounds)
        if name == "no-horse":
            return without_horse(self.backgrounds[number % len(self.backgrounds)])
        return photo(self.folders[name], self.items[name][number % len(self.items[name])], self.work)


@torch.inference_mode()
def make_shard(sources: Sources, backbone: Backbone, name: str, seed: int) -> Example:
    rng, examples = np.random.default_rng([SOURCES.index(name), seed]), []
    for number in range(seed * SHARD_SIZE, (seed + 1) * SHARD_SIZE):
        backdrop = read_picture(sources.backgrounds[rng.integers(len(sources.backgrounds))])
        made = example(sources.draw(name, number, rng), backdrop, rng.random() < WIDE_SHARE, rng)
        crop = torch.from_numpy(made["crop"])[None].to(backbone.positions.device)
        examples.append(made | {"features": backbone(crop)[0].half().cpu().numpy()})
    return {key: np.stack([made[key] for made in examples]) for key in examples[0]}


def cache(data: Path, work: Path, shards: list[str], /, held_out: bool = False, device: str = "cpu") -> None:
    """Write each of SHARDS, named SOURCE:FIRST_SEED:END_SEED, skipping those that exist. A shard takes 120 MB."""
    sources, backbone = Sources(data, work, held_out), load_backbone().to(device)
    folder = work / ("validation" if held_out else "examples")
    folder.mkdir(parents=True, exist_ok=True)
    for name, first, end in (shard.split(":") for shard in shards):
        for seed in range(int(first), int(end)):
            path = folder / f"{name}.{seed}.safetensors"
            if not path.exists():
                save_file(make_shard(sources, backbone, name, seed), path.with_suffix(".part"))
                path.with_suffix(".part").rename(path)


if __name__ == "__main__":
    tyro.cli(cache)
