"""The avatar's steps, in order."""

import cv2
import numpy as np
import torch

from ..equinegs.network import EquineGS, Inputs, load_equinegs
from ..equinegs.paint import Paint
from ..errors import HoofprintError
from ..progress import Progress, silent
from ..result import Avatar, Horse, Result
from ..settings import format_frames
from ..video import Video
from .colour import to_srgb
from .fusion import Coat, fuse
from .keyframes import choose_keyframes, read_keyframes
from .prediction import colours_at, inputs_of, kept_to_what_is_hidden, with_sharp_twin
from .refinement import refined
from .sites import Atlas, interpolation_at
from .surface import Surface
from .tiles import Tiles, tile
from .views import look_at

STAGE = "Painting the coat"
LAST_STEPS = 24
"""What follows the reading of the keyframes takes about as long as this many of them."""
TEXTURE_SIDE, LEAST_SIDE = 2048, 512
TEXELS_PER_PIXEL = 1.4
"""Along a side. The coat is worked out no finer than the keyframes show it, and then enlarged."""
BLACKEST, WHITEST = 0.004, 0.85
"""The albedos of black and white hair. A coat that seems brighter was filmed in more light."""


def make_avatar(
    video: Video,
    result: Result,
    appearance_frames: slice | None = None,
    progress: Progress = silent,
    device: str = "cpu",
) -> Avatar:
    """Colour the result's horse from the video that it was fitted to."""
    rows = choose_keyframes(result, video.rows_of(appearance_frames))
    if not rows:
        frames = format_frames(appearance_frames or slice(None))
        raise HoofprintError(
            f"{video.footage.path} does not show the horse in frames {frames}. "
            "Choose appearance frames in which it can be seen."
        )
    horse, views = result.horse, []
    for keyframe in read_keyframes(video, result, rows):
        views.append(look_at(keyframe, horse))
        progress(STAGE, len(views), len(rows) + LAST_STEPS)
    surface = Surface(horse)
    coat = fuse(views, horse, surface)
    avatar = predict_avatar(coat, horse, surface, tile(horse, result.motion), load_equinegs(device))
    return refined(avatar, coat, horse, surface, device)


@torch.no_grad()
def predict_avatar(coat: Coat, horse: Horse, surface: Surface, tiles: Tiles, network: EquineGS) -> Avatar:
    device = next(network.parameters()).device
    inputs = inputs_of(coat, horse, surface)
    paint, form = network(Inputs(*(tensor.to(device) for tensor in inputs)))
    paint = with_sharp_twin(Paint(*(field.cpu() for field in paint)), coat, surface)
    paint = kept_to_what_is_hidden(paint, inputs, coat, surface)
    form = interpolation_at(horse, tiles.faces, tiles.barycentrics) @ form.cpu().numpy()
    form, offsets, quats, scales = (
        torch.from_numpy(array).to(device) for array in (form, tiles.offsets, tiles.quats, tiles.scales)
    )
    change = network.change(form, scales / horse.withers_height)
    offsets, quats, scales, opacities = (tensor.cpu().numpy() for tensor in change.applied(offsets, quats, scales))

    finest = max(len(view.keyframe.picture) for view in coat.views)
    atlas = Atlas(horse, int(np.clip(TEXELS_PER_PIXEL * finest, LEAST_SIDE, TEXTURE_SIDE)))
    textures = atlas.picture(colours_at(atlas.sites, paint.columns, coat.detail_at(atlas.sites, horse.faces)))
    colours, albedos = np.hsplit(tiles.colours_in(textures), 2)
    seen = coat.seen[horse.faces[tiles.faces, 0]]
    dimming = np.float32(WHITEST / np.percentile(albedos[seen >= seen.mean()].max(axis=1), 80).clip(WHITEST))
    albedos, texture = ((dimming * each).clip(BLACKEST, WHITEST) for each in (albedos, textures[..., 3:]))
    return Avatar(
        texture=cv2.resize(to_srgb(texture), (TEXTURE_SIDE,) * 2, interpolation=cv2.INTER_CUBIC),
        coat_seen=surface.share_of_skin(coat.seen),
        splat_faces=tiles.faces,
        splat_barycentrics=tiles.barycentrics,
        splat_offsets=offsets,
        splat_quats=quats,
        splat_scales=scales,
        splat_colours=np.column_stack([colours, opacities]),
        splat_albedos=albedos,
        light=coat.light,
        bumps=coat.bumps,
    )
