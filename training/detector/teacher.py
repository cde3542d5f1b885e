"""Outlines of the portraits' upper teeth, by SAM 2.1 from one click on each."""

import json
from pathlib import Path

import cv2
import numpy as np
import torch
from transformers import Sam2Model

from cuspid.geometry.arrays import Array

TEACHER = "facebook/sam2.1-hiera-tiny"
SIDE_PX = 1024
TILE_PX = (512, 256)
"""Eight mouths share one picture, because the teacher's encoder is most of its cost."""
ZOOM = 2.4
MAX_TOOTH_AREA_PX = 1400
"""A mask with more of a portrait's pixels than this is the whole row."""
MEAN, DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


def outline_portraits(folder: Path, notes: dict[str, dict], out: Path) -> None:
    """Write a polygon per clicked tooth, by portrait and FDI number, in the portrait's pixels."""
    model = Sam2Model.from_pretrained(TEACHER).eval()
    corners = [np.array([x, y]) for y in range(0, SIDE_PX, TILE_PX[1]) for x in range(0, SIDE_PX, TILE_PX[0])]
    names = [name for name in notes if notes[name]["clicks"]]
    outlines = {}
    for start in range(0, len(names), len(corners)):
        sheet, shifts = np.zeros((SIDE_PX, SIDE_PX, 3)), {}
        for name, (x, y) in zip(names[start:], corners, strict=False):
            shift = np.array(TILE_PX) / 2 - ZOOM * np.array(notes[name]["centre"])
            pixels = cv2.imread(str(folder / name), cv2.IMREAD_COLOR_RGB)
            tile = cv2.warpAffine(pixels, np.c_[ZOOM * np.eye(2), shift], TILE_PX, flags=cv2.INTER_CUBIC)
            sheet[y : y + TILE_PX[1], x : x + TILE_PX[0]], shifts[name] = tile, np.add(shift, (x, y))
        with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
            batch = torch.from_numpy((sheet / 255 - MEAN) / DEVIATION).float().permute(2, 0, 1)[None]
            embeddings = model.get_image_embeddings(batch)
            for name, shift in shifts.items():
                clicks = ZOOM * np.array(list(notes[name]["clicks"].values())) + shift
                polygons = _outline_row(model, embeddings, clicks)
                outlines[name] = {
                    fdi: ((polygon - shift) / ZOOM).round(2).tolist()
                    for fdi, polygon in zip(notes[name]["clicks"], polygons, strict=True)
                    if polygon is not None
                }
    out.write_text(json.dumps(outlines))


def _outline_row(model: Sam2Model, embeddings: list[torch.Tensor], clicks: Array) -> list[Array | None]:
    """Return, per click, the best-scored mask that is of a tooth's size and holds no other click."""
    nearest = np.linalg.norm(clicks[:, None] - clicks, axis=2).argsort(axis=1)[:, :3]
    prompts = torch.from_numpy(clicks[nearest]).float()[None]
    is_inside = torch.zeros(prompts.shape[:3], dtype=torch.long)
    is_inside[..., 0] = 1
    answer = model(image_embeddings=embeddings, input_points=prompts, input_labels=is_inside)
    columns, rows = clicks.round().astype(int).T
    polygons: list[Array | None] = []
    for tooth, (logits, scores) in enumerate(zip(answer.pred_masks[0], answer.iou_scores[0], strict=True)):
        polygons.append(None)
        for choice in scores.argsort(descending=True):
            mask = cv2.resize(logits[choice].float().numpy(), (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_CUBIC) > 0
            if np.flatnonzero(mask[rows, columns]).tolist() == [tooth] and mask.sum() < MAX_TOOTH_AREA_PX * ZOOM**2:
                contours = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
                polygons[-1] = max(contours, key=cv2.contourArea)[:, 0]
                break
    return polygons
