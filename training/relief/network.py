"""The 3D U-Net. OpenCV can neither resize nor deconvolve in three dimensions, so it grows by rearranging channels."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

FEATURES = 13
WIDTHS = (32, 64, 80)
"""These are the channels at a half, a quarter and an eighth of the patch's size in space and time."""

Triple = int | tuple[int, int, int]


def layer(before: int, after: int, kernel: Triple = 3, stride: int = 1, padding: Triple = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv3d(before, after, kernel, stride, padding, bias=False), nn.BatchNorm3d(after), nn.ReLU()
    )


class Residual(nn.Sequential):
    def forward(self, values: Tensor) -> Tensor:
        for part in self:
            values = values + part(values)
        return values


class UNet(nn.Module):
    """From features (n, 13, frames, rows, columns) to depth (n, frames, rows, columns)."""

    def __init__(self) -> None:
        super().__init__()
        a, b, c = WIDTHS
        self.down = nn.ModuleList(
            [
                nn.Sequential(layer(FEATURES, a, (2, 4, 4), 2, (0, 1, 1)), Residual(layer(a, a))),
                nn.Sequential(layer(a, b, stride=2), Residual(layer(b, b), layer(b, b))),
                nn.Sequential(layer(b, c, stride=2), Residual(layer(c, c), layer(c, c), layer(c, c))),
            ]
        )
        self.grow = nn.ModuleList([nn.Conv3d(c, 8 * b, 1), nn.Conv3d(b, 8 * a, 1)])
        self.up = nn.ModuleList([Residual(layer(b, b), layer(b, b)), Residual(layer(a, a, (1, 3, 3), 1, (0, 1, 1)))])
        self.heads = nn.ModuleList([nn.Linear(width, 1) for width in (c, b, a)])
        self.detail = nn.Conv3d(a, 8, (1, 3, 3), padding=(0, 1, 1))

    def forward(self, values: Tensor) -> Tensor:
        half = self.down[0](values)
        quarter = self.down[1](half)
        # On a CPU, torch's half-precision gradient is wrong for a kernel that is longer than its two frames.
        with torch.autocast(values.device.type, enabled=False):
            levels = [self.down[2](quarter.float())]
        for grow, up, skip in zip(self.grow, self.up, (quarter, half), strict=True):
            levels.append(up(unfolded(grow(levels[-1])) + skip))
        detail = self.detail(levels[-1])
        # Each level adds to the depth, so that broad shape comes out smooth. Half precision would show in Hessians.
        with torch.autocast(values.device.type, enabled=False):
            coarse, middle, fine = (
                head(level.float().permute(0, 2, 3, 4, 1)).flatten(3)
                for head, level in zip(self.heads, levels, strict=True)
            )
            depth = doubled(doubled(doubled(coarse) + 0.3 * middle) + 0.1 * fine)
            return depth + 0.02 * unfolded(detail.float()).flatten(1, 2)


def unfolded(values: Tensor) -> Tensor:
    """Rearrange channels into twice the frames, rows and columns, which leaves an eighth of the channels."""
    n, channels, frames, rows, columns = map(int, values.shape)
    blocks = values.permute(0, 2, 3, 4, 1).reshape(n * frames, rows, columns, 2, 2, channels // 4)
    whole = blocks.permute(0, 3, 1, 4, 2, 5).reshape(n, 2 * frames, 2 * rows, 2 * columns, channels // 8)
    return whole.permute(0, 4, 1, 2, 3)


def doubled(depth: Tensor) -> Tensor:
    """Interpolate (n, frames, rows, columns) linearly to twice the size, with time mixed as channels are."""
    frames = int(depth.shape[1])
    times = np.arange(2 * frames) / 2 - 0.25
    mix = np.stack([np.interp(times, np.arange(frames), one) for one in np.eye(frames)], axis=1)
    longer = functional.conv2d(depth, depth.new_tensor(mix[..., None, None]))
    return functional.interpolate(longer, scale_factor=2, mode="bilinear")
