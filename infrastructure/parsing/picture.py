from io import BytesIO

from PIL import Image, ImageOps

from domain.knowledge.reading import Block, Reading, Unreadable
from infrastructure.parsing.pdf.document import page_blocks
from infrastructure.parsing.pdf.recognition import fitting_scale, recognised

MAX_MEGAPIXELS = 64


def read(content: bytes) -> Reading:
    too_large = f"The picture has more than the limit of {MAX_MEGAPIXELS} megapixels. Save a smaller copy."
    try:
        # Pictures saved from the web often have another kind's extension.
        source = Image.open(BytesIO(content), formats=("PNG", "JPEG", "WEBP"))
    except Image.DecompressionBombError:
        raise Unreadable(too_large, "too_complex") from None
    if source.width * source.height > MAX_MEGAPIXELS * 10**6:
        raise Unreadable(too_large, "too_complex")
    ImageOps.exif_transpose(source, in_place=True)
    scale = min(fitting_scale(*source.size), 2)
    picture = source.convert("RGBA").resize((round(source.width * scale) or 1, round(source.height * scale) or 1))
    on_paper = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")
    page = recognised(on_paper, 1)
    if not page.words:
        raise Unreadable("No text was recognised in the picture. Upload a sharper one.", "empty_file")
    return Reading(tuple(Block(block.text, block.heading_level) for block in page_blocks([page])))
