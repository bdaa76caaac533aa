"""DINOv2-small: a ViT-S/14 that turns a square crop into a grid of features."""

from pathlib import Path

import torch
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from ..errors import HoofprintError

REPOSITORY, WEIGHTS = "timm/vit_small_patch14_dinov2.lvd142m", "model.safetensors"
CROP_PX, PATCH_PX = 280, 14
GRID = CROP_PX // PATCH_PX
WIDTH, DEPTH, HEADS = 384, 12, 6
TAPPED_LAYERS = (6, 9, 12)
FEATURES = WIDTH * len(TAPPED_LAYERS)
IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Block(nn.Module):
    """A pre-norm transformer layer."""

    def __init__(self, width: int, heads: int, hidden: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm1, self.norm2 = nn.LayerNorm(width, eps=1e-6), nn.LayerNorm(width, eps=1e-6)
        self.qkv, self.proj = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.fc1, self.fc2 = nn.Linear(width, hidden), nn.Linear(hidden, width)

    def forward(self, tokens: Tensor) -> Tensor:
        query, key, value = self.qkv(self.norm1(tokens)).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(query, key, value)
        tokens = tokens + self.proj(attended.transpose(1, 2).flatten(2))
        return tokens + self.fc2(functional.gelu(self.fc1(self.norm2(tokens))))


class Backbone(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.patches = nn.Conv2d(3, WIDTH, PATCH_PX, PATCH_PX)
        self.class_token = nn.Parameter(torch.empty(1, 1, WIDTH))
        self.positions = nn.Parameter(torch.empty(1, GRID * GRID, WIDTH))
        self.blocks = nn.ModuleList(Block(WIDTH, HEADS, 4 * WIDTH) for _ in range(DEPTH))
        self.mean, self.std = (
            nn.Buffer(torch.tensor(values, device="cpu"), persistent=False) for values in (IMAGENET_MEAN, IMAGENET_STD)
        )

    def forward(self, crops: Tensor) -> Tensor:
        """[crops, 280, 280, 3] uint8 RGB -> [crops, 400, FEATURES]. Any other whole number of patches will do."""
        patches = self.patches(((crops / 255 - self.mean) / self.std).permute(0, 3, 1, 2))
        positions = self.positions.transpose(1, 2).unflatten(2, (GRID, GRID))
        if patches.shape[2:] != (GRID, GRID):
            positions = functional.interpolate(positions, patches.shape[2:], mode="bicubic")
        tokens = (patches + positions).flatten(2).transpose(1, 2)
        tokens = torch.cat([self.class_token.expand(len(crops), -1, -1), tokens], dim=1)
        tapped = []
        for layer, block in enumerate(self.blocks, start=1):
            tokens = block(tokens)
            if layer in TAPPED_LAYERS:
                tapped.append(functional.layer_norm(tokens[:, 1:], (WIDTH,)))
        return torch.cat(tapped, dim=-1)


def download_backbone() -> Path:
    """The published weights (88 MB). The network is used only if they are not in the Hugging Face cache."""
    if isinstance(cached := try_to_load_from_cache(REPOSITORY, WEIGHTS), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(REPOSITORY, WEIGHTS))
    except OSError as error:
        raise HoofprintError(
            f"Could not download {WEIGHTS} of {REPOSITORY} from huggingface.co. Connect to the internet once, "
            "or set HF_HOME to a Hugging Face cache that holds it."
        ) from error


def load_backbone() -> Backbone:
    with torch.device("meta"):
        backbone = Backbone()
    backbone.load_state_dict(_adapt(load_file(download_backbone())), assign=True)
    return backbone.eval().requires_grad_(False)


def _adapt(published: dict[str, Tensor]) -> dict[str, Tensor]:
    """Resample the position grid to our crop, and fold each layer scale into the layer before it."""
    positions = published["pos_embed"][:, 1:].unflatten(1, (37, 37)).permute(0, 3, 1, 2)
    positions = functional.interpolate(positions, (GRID, GRID), mode="bicubic", antialias=True)
    state = {
        "patches.weight": published["patch_embed.proj.weight"],
        "patches.bias": published["patch_embed.proj.bias"],
        "class_token": published["cls_token"] + published["pos_embed"][:, :1],
        "positions": positions.flatten(2).transpose(1, 2).contiguous(),
    }
    for name, weight in published.items():
        if name.startswith("blocks.") and not name.endswith("gamma"):
            _, block, *_, layer, kind = name.split(".")
            if scale := {"proj": "ls1", "fc2": "ls2"}.get(layer):
                gamma = published[f"blocks.{block}.{scale}.gamma"]
                weight = weight * (gamma[:, None] if kind == "weight" else gamma)
            state[f"blocks.{block}.{layer}.{kind}"] = weight
    return state
