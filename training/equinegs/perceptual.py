"""Perceptual distances: as LPIPS, over unit-length features, but without its learned weight for each channel."""

from collections.abc import Iterator

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from ...core.perception.backbone import IMAGENET_MEAN, IMAGENET_STD


class FeatureDistance:
    REPOSITORY: str

    def __init__(self, device: str = "cpu") -> None:
        self.weights = load_file(hf_hub_download(self.REPOSITORY, "model.safetensors"), device)

    def __call__(self, picture: Tensor, truth: Tensor) -> Tensor:
        return self.between(self.features_of(picture), self.features_of(truth))

    def features_of(self, picture: Tensor) -> list[Tensor]:
        """From [height, width, 3] sRGB, 0 to 1."""
        pixels = (picture - picture.new_tensor(IMAGENET_MEAN)) / picture.new_tensor(IMAGENET_STD)
        return [functional.normalize(maps, eps=1e-3) for maps in self.features(pixels[None].permute(0, 3, 1, 2))]

    @staticmethod
    def between(ours: list[Tensor], theirs: list[Tensor]) -> Tensor:
        return torch.stack([(a - b).square().sum(1).mean() for a, b in zip(ours, theirs, strict=True)]).mean()

    def features(self, pixels: Tensor) -> Iterator[Tensor]:
        raise NotImplementedError


class ResNetDistance(FeatureDistance):
    """The stem and the first stage of ResNet-18, which is cheap enough for every step of training."""

    REPOSITORY = "timm/resnet18.a1_in1k"

    def features(self, pixels: Tensor) -> Iterator[Tensor]:
        yield (maps := self._layer(pixels, "", 1, stride=2).relu())
        maps = functional.max_pool2d(maps, 3, 2, 1)
        for block in ("layer1.0.", "layer1.1."):
            maps = (maps + self._layer(self._layer(maps, block, 1).relu(), block, 2)).relu()
        yield maps

    def _layer(self, maps: Tensor, block: str, number: int, stride: int = 1) -> Tensor:
        kernel, names = self.weights[f"{block}conv{number}.weight"], ("running_mean", "running_var", "weight", "bias")
        mean, variance, weight, bias = (self.weights[f"{block}bn{number}.{name}"] for name in names)
        maps = functional.conv2d(maps, kernel, None, stride, kernel.shape[-1] // 2)
        return functional.batch_norm(maps, mean, variance, weight, bias)


class VGGDistance(FeatureDistance):
    """The five layers of VGG-16 that LPIPS reads. It judges, and nothing is trained on it."""

    REPOSITORY = "timm/vgg16.tv_in1k"
    STAGES = ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28))

    def features(self, pixels: Tensor) -> Iterator[Tensor]:
        for stage in self.STAGES:
            for layer in stage:
                kernel, bias = (self.weights[f"features.{layer}.{name}"] for name in ("weight", "bias"))
                pixels = functional.conv2d(pixels, kernel, bias, padding=1).relu()
            yield pixels
            pixels = functional.max_pool2d(pixels, 2)
