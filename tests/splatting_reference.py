"""The rasteriser in plain PyTorch, with gradients by autograd: what every backend must match."""

from functools import cache

import roma
import torch

BLOCK = 16


def footprints(gaussians, T_world_camera, focal_px, size, blur_px2):
    """Indices of the Gaussians before the camera, nearest first, with their centres and covariances in pixels."""
    T_camera_world = torch.linalg.inv(T_world_camera).to(gaussians.means)
    rotation, picture = T_camera_world[:3, :3], gaussians.means.new_tensor(size)
    local = gaussians.means @ rotation.T + T_camera_world[:3, 3]
    order = local[:, 2].argsort(stable=True)
    order = order[local[order, 2] >= 1e-3]
    slopes, depths = local[order, :2] / local[order, 2:], local[order, 2]

    limit = 1.3 * picture / 2 / focal_px
    identity = torch.eye(2).to(slopes).expand(len(order), 2, 2)
    jacobians = torch.cat([identity, -slopes.clamp(-limit, limit)[..., None]], dim=2) * focal_px / depths[:, None, None]
    turns = roma.unitquat_to_rotmat(roma.quat_wxyz_to_xyzw(roma.quat_normalize(gaussians.quats[order])))
    axes = jacobians @ rotation @ (turns * gaussians.scales[order, None])
    return order, focal_px * slopes + picture / 2, axes @ axes.mT + blur_px2 * identity


def composite(xs, ys, centres, precisions, opacities, colours):
    """Every Gaussian at every one of these pixels -> [rows, columns, channels + 1], with alpha last."""
    dx, dy = xs[None, :, None] - centres[:, 0], ys[:, None, None] - centres[:, 1]
    squared = precisions[:, 0, 0] * dx**2 + 2 * precisions[:, 0, 1] * dx * dy + precisions[:, 1, 1] * dy**2
    alphas = (opacities * torch.exp(-squared.clamp(max=20) / 2)).clamp(max=0.999)  # clamped: denormals are slow
    alphas = alphas * (alphas >= 1 / 255)
    clear_after = (1 - alphas).cumprod(dim=2)
    weights = alphas * clear_after / (1 - alphas) * (clear_after > 1e-4)
    return torch.cat([weights @ colours, weights.sum(dim=2, keepdim=True)], dim=2)


def render_plainly(gaussians, T_world_camera, focal_px, size, blur_px2=0.3):
    """Block by block, each with the Gaussians that come within 3.5 deviations: beyond that, alpha is under 1/255."""
    order, centres, covariances = footprints(gaussians, T_world_camera, focal_px, size, blur_px2)
    inputs = centres, torch.linalg.inv(covariances), gaussians.opacities[order], gaussians.colours[order]
    reach = 3.5 * covariances.diagonal(dim1=1, dim2=2).sqrt()
    (left, top), (right, bottom) = (centres - reach).T, (centres + reach).T

    def block(xs, ys):
        (near,) = torch.where((right >= xs[0]) & (left <= xs[-1]) & (bottom >= ys[0]) & (top <= ys[-1]))
        return composite(xs, ys, *(values[near] for values in inputs))

    columns, rows = ((torch.arange(count).to(centres) + 0.5).split(BLOCK) for count in size)
    picture = torch.cat([torch.cat([block(xs, ys) for xs in columns], dim=1) for ys in rows])
    return picture[..., :-1], picture[..., -1]


@cache
def uneven(shape, device):
    return (torch.arange(shape.numel(), device=device) % 7 - 2.0).view(shape)


def pictures_and_gradients(renderer, gaussians, T_world_camera, *lens):
    """By name: colour, alpha, and the gradients of a fixed, uneven sum of both."""
    leaves = {name: tensor.detach().requires_grad_() for name, tensor in vars(gaussians).items()}
    pose = T_world_camera.detach().requires_grad_()
    colour, alpha = renderer(type(gaussians)(**leaves), pose, *lens)
    torch.autograd.backward([colour, alpha], [uneven(part.shape, part.device).to(part) for part in (colour, alpha)])
    gradients = {name: leaf.grad for name, leaf in leaves.items()}
    return {"colour": colour.detach(), "alpha": alpha.detach(), "camera": pose.grad[:3], **gradients}


def relative_errors(found, expected):
    return {name: float((found[name].to(truth) - truth).norm() / truth.norm()) for name, truth in expected.items()}
