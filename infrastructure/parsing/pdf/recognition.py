"""Text recognition (OCR). Importing this needs the `ocr` extra."""

import math
from functools import cache
from pathlib import Path
from statistics import median

import cv2
import rapidocr
from PIL.Image import Image
from rapidocr.utils.output import RapidOCROutput

from infrastructure.parsing.pdf.page import Page, Word

_PIXELS = 3_000_000  # A4 at 175 dpi; the memory needed grows with the area
_THREADS = 2  # each one's stack and buffers count towards the memory cap
_BODY_SIZE = 10.0


def fitting_scale(width: float, height: float) -> float:
    """By area rather than by the longer side, which would make a long screenshot illegible."""
    return min(math.sqrt(_PIXELS / (width * height)), 16_000 / max(width, height))


def recognised(picture: Image, number: int) -> Page:
    found = _engine()(picture) if min(picture.size) >= 16 else None
    if not isinstance(found, RapidOCROutput) or found.boxes is None or not found.txts:
        return Page(number, (0, 0, *picture.size), [], [], is_picture=True)
    heights = [math.dist(box[0], box[3]) for box in found.boxes]
    # A picture has no points, so its usual line is taken for body text.
    scale = _BODY_SIZE / median(heights)
    words = []
    for text, box, height in zip(found.txts, found.boxes, heights, strict=True):
        (left, top), (right, bottom) = (box.min(axis=0) * scale).tolist(), (box.max(axis=0) * scale).tolist()
        # Boxes of one type size differ by a third, which must not end a paragraph.
        size = _BODY_SIZE * (1.5 if height * scale > _BODY_SIZE * 1.45 else 1)
        words.append(Word(text.strip(), left, top, right, bottom, size, bold=False, spaced=True))
    return Page(number, (0, 0, picture.width * scale, picture.height * scale), words, [], is_picture=False)


@cache
def _engine() -> rapidocr.RapidOCR:
    cv2.setNumThreads(_THREADS)
    models = Path(rapidocr.__file__).with_name("models")
    return rapidocr.RapidOCR(
        params={
            # Given no path, rapidocr downloads any model that it finds missing or altered.
            **{
                f"{step}.model_path": str(max(models.glob(f"*_{step.lower()}_*.onnx")))
                for step in ("Det", "Cls", "Rec")
            },
            "Global.log_level": "error",
            # Its own resizing and padding would undo fitting_scale.
            "Global.use_preprocess_img": False,
            "Global.use_vertical_padding": False,
            "Det.limit_side_len": 32,
            "EngineConfig.onnxruntime.intra_op_num_threads": _THREADS,
        }
    )
