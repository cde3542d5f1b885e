"""The networks. All take RGB from 0 to 1 and give logits."""

import timm
import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional

from cuspid.detect.face import LANDMARKS, LOOK
from cuspid.detect.reader import GAP, METAL

TEACHER = "facebook/dinov2-small"
PATCHES_PER_CELL = 3
"""The teacher has this many patches across each cell of 32 pixels."""
ENCODER = "mobilenetv4_conv_small.e2400_r224_in1k"
WIDTHS = (32, 32, 64, 96, 128)
"""The encoder's channels at strides 2, 4, 8, 16 and 32."""


def _conv(inputs: int, outputs: int, kernel: int | tuple[int, int] = 3) -> nn.Module:
    height, width = (kernel, kernel) if isinstance(kernel, int) else kernel
    convolution = nn.Conv2d(inputs, outputs, (height, width), padding=(height // 2, width // 2), bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0)


class Depthwise(nn.Conv2d):
    """A convolution kept out of bfloat16, in which a CPU takes thirty times as long over its gradient."""

    def forward(self, features: Tensor) -> Tensor:
        if features.is_cuda:
            return super().forward(features)
        with torch.autocast("cpu", enabled=False):
            return super().forward(features.float()).to(features.dtype)


class Encoder(nn.Module):
    """Features at each stride of WIDTHS, from a network pretrained on ImageNet."""

    def __init__(self) -> None:
        super().__init__()
        source = timm.create_model(ENCODER, pretrained=True)
        self.stages = nn.ModuleList([nn.Sequential(source.conv_stem, source.bn1), *source.blocks[:4]])
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d) and layer.groups > 1:
                layer.__class__ = Depthwise

    def forward(self, pixels: Tensor) -> list[Tensor]:
        features = [(pixels - 0.45) / 0.225]
        for stage in self.stages:
            features.append(stage(features[-1]))
        return features[1:]


class Rise(nn.Module):
    """One step up a U-Net. Adding rather than joining the skip keeps the fine levels cheap."""

    def __init__(self, below: int, skip: int, width: int) -> None:
        super().__init__()
        self.below, self.skip = nn.Conv2d(below, width, 1), nn.Conv2d(skip, width, 1, bias=False)
        self.mix = _conv(width, width)

    def forward(self, below: Tensor, skip: Tensor) -> Tensor:
        return self.mix(_doubled(self.below(below)) + self.skip(skip))


class Finder(nn.Module):
    """The finder gives, at stride 8, the logit of being among teeth and the cosine and sine of twice the roll."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = Encoder()
        self.rise16, self.rise8 = Rise(WIDTHS[4], WIDTHS[3], 64), Rise(64, WIDTHS[2], 32)
        self.head = nn.Conv2d(32, 3, 1)

    def forward(self, pixels: Tensor) -> Tensor:
        *_, at8, at16, at32 = self.encoder(pixels)
        return self.head(self.rise8(self.rise16(at32, at16), at8))


class Reader(nn.Module):
    """It gives regions, seams and metal at stride 1, and which tooth at stride 4. See `cuspid.detect.reader`."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = Encoder()
        self.whole = nn.Conv2d(WIDTHS[4], WIDTHS[4], 1)
        self.rise16, self.rise8 = Rise(WIDTHS[4], WIDTHS[3], 96), Rise(96, WIDTHS[2], 64)
        self.rise4, self.rise2 = Rise(64, WIDTHS[1], 48), Rise(48, WIDTHS[0], 24)
        # A tooth's number is a count from the midline, so these look far along the row.
        self.along32 = nn.Sequential(_conv(128, 192, (1, 9)), _conv(192, 128, (5, 1)))
        self.along16 = nn.Sequential(_conv(96, 96, (1, 9)), _conv(96, 96, (5, 1)))
        self.along8 = _conv(64, 64, (1, 9))
        self.fine = nn.Conv2d(24, 4 * (METAL + 1), 1)
        self.which = nn.Conv2d(48, GAP + 1, 1)

    def features(self, pixels: Tensor) -> list[Tensor]:
        return self.encoder(pixels)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        at2, at4, at8, at16, at32 = self.features(pixels)
        at32 = at32 + self.whole(functional.adaptive_avg_pool2d(at32, 1))
        at16 = self.rise16(at32 + self.along32(at32), at16)
        at8 = self.rise8(at16 + self.along16(at16), at8)
        at4 = self.rise4(at8 + self.along8(at8), at4)
        return torch.pixel_shuffle(self.fine(self.rise2(at4, at2)), 2), self.which(at4)


class Teacher(Reader):
    """A reader that also has DINOv2's features. It is too slow to ship, but learns more from few labels."""

    def __init__(self) -> None:
        super().__init__()
        self.pretrained = transformers.Dinov2Model.from_pretrained(TEACHER, dtype=torch.float32)
        width = 2 * self.pretrained.config.hidden_size
        self.joins = nn.ModuleList(nn.Conv2d(width, channels, 1) for channels in WIDTHS[1:])

    def features(self, pixels: Tensor) -> list[Tensor]:
        finest, *features = self.encoder(pixels)
        patches = [PATCHES_PER_CELL * side for side in features[-1].shape[2:]]
        resized = functional.interpolate(pixels, [14 * count for count in patches], mode="bilinear")
        layers = self.pretrained((resized - 0.45) / 0.225, output_hidden_states=True).hidden_states
        tokens = torch.cat([self.pretrained.layernorm(layers[i][:, 1:]) for i in (6, -1)], dim=2)
        tokens = tokens.unflatten(1, patches).permute(0, 3, 1, 2)
        return [finest] + [
            own + functional.interpolate(join(tokens), own.shape[2:], mode="bilinear")
            for own, join in zip(features, self.joins, strict=True)
        ]


class FaceReader(nn.Module):
    """It gives a heat map for each landmark at stride 4, and one vector. See `cuspid.detect.face`."""

    def __init__(self, people: int) -> None:
        super().__init__()
        self.encoder = Encoder()
        self.rise16, self.rise8 = Rise(WIDTHS[4], WIDTHS[3], 64), Rise(64, WIDTHS[2], 48)
        self.rise4 = Rise(48, WIDTHS[1], 32)
        self.heat = nn.Conv2d(32, LANDMARKS, 1)
        self.wide = _conv(WIDTHS[4], 384, 1)
        self.whole = nn.Conv2d(384, LOOK.stop, 1)
        self.people = nn.Parameter(torch.randn(people, LOOK.stop - LOOK.start) / 10)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        _, at4, at8, at16, at32 = self.encoder(pixels)
        heat = self.heat(self.rise4(self.rise8(self.rise16(at32, at16), at8), at4))
        return heat, self.whole(functional.adaptive_avg_pool2d(self.wide(at32), 1))
