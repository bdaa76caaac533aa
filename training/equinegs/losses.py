"""The paper's image, perceptual, mask and regularising losses, and two that only a generator can give."""

from functools import cache

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from ...core.avatar.colour import gamma_encoded
from ...core.equinegs.network import EquineGS, Inputs
from ...core.equinegs.paint import WIDTHS, coat_roots
from ...core.splatting import Gaussians, on_faces, render
from .examples import CLOSE_UP_PX, template
from .perceptual import FeatureDistance

Example = dict[str, Tensor]
WEIGHTS = {"image": 1.0, "perceptual": 0.15, "mask": 0.5, "regulariser": 0.1, "spread": 3.0, "albedo": 1.0}
BLUR_PX2 = 0.1
"""About the variance of a square pixel."""


@cache
def _splats(device: torch.device) -> Example:
    horse, _, tiles, sites = template()
    arrays = tiles._asdict() | {"corners": horse.faces[tiles.faces], "mirror": sites.mirror}
    return {name: torch.from_numpy(array).to(device) for name, array in arrays.items()}


def group_of(example: Example, group: str) -> Example:
    return {name.removeprefix(f"{group}."): tensor for name, tensor in example.items() if name.startswith(f"{group}.")}


def losses(network: EquineGS, example: Example, close_up: int, perceptual: FeatureDistance) -> Example:
    """Unweighted. `spread` is the image loss on splats all round the horse, where each is its own pixel."""
    paint, form = network(Inputs(**group_of(example, "inputs")))
    table, detail, splats = torch.cat([paint.columns, form], dim=1), example["detail"], _splats(form.device)

    def predicted(group: Example) -> tuple[Tensor, Tensor, Tensor]:
        """The group's colours as filmed, its albedos' roots, and its features."""
        chosen, (diffuse, gloss) = group["splats"], group["shading"].split(3, dim=1)
        values = embedding_bag(
            splats["corners"][chosen], table, mode="sum", per_sample_weights=splats["barycentrics"][chosen]
        )
        columns, features = values.split([sum(WIDTHS), form.shape[1]], dim=1)
        colours, albedos = coat_roots(columns, detail[chosen], detail[splats["mirror"][chosen]])
        return colours * colours.abs() * diffuse + gloss, albedos, features

    spread, shot = group_of(example, "spread"), group_of(example, f"close_up_{close_up}")
    colours, albedos, _ = predicted(spread)
    # Vertices crowd on the head and the hair, which the pictures do not.
    areas = splats["scales"][spread["splats"], :2].prod(1, keepdim=True).sqrt()
    areas = areas / areas.mean()
    errors = gamma_encoded(colours) - gamma_encoded(spread["filmed"])
    terms = {
        "spread": (areas * (errors.abs() + 2 * errors.square())).mean(),
        # A lifted coat still holds some of its photo's light.
        "albedo": (areas * (albedos - spread["albedo"].sqrt()).abs()).mean() * ~example["lifted"],
    }

    colours, _, features = predicted(shot)
    bound = {name: values[shot["splats"]] for name, values in splats.items()}
    change = network.change(features, bound["scales"])
    offsets, quats, scales, opacities = change.applied(bound["offsets"], bound["quats"], bound["scales"])
    means, quats = on_faces(example["vertices"][bound["corners"]], bound["barycentrics"], offsets, quats)
    camera = shot["T_world_camera"], float(shot["focal_px"]), (CLOSE_UP_PX, CLOSE_UP_PX)
    picture, alpha = render(Gaussians(means, quats, scales, colours, opacities), *camera, BLUR_PX2)
    true_picture, true_alpha = shot["filmed"].split(3, dim=2)
    backdrop = torch.rand(3, device=alpha.device) ** 2
    picture = gamma_encoded(picture + (1 - alpha[..., None]) * backdrop)
    true_picture = gamma_encoded(true_picture + (1 - true_alpha) * backdrop)
    return terms | {
        "image": (picture - true_picture).abs().mean(),
        "perceptual": perceptual(picture, true_picture),
        "mask": (alpha - true_alpha[..., 0]).abs().mean(),
        "regulariser": 0.03 * torch.cat([*change[:3], 1 - change.opacities], dim=1).square().mean(),
    }
