import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath, PureWindowsPath
from urllib.parse import unquote, urlsplit

from domain.errors import Invalid, TooLarge
from domain.text import check_length, storable

_ENDINGS = {
    "text/html": "html",
    "application/xhtml+xml": "html",
    "text/plain": "txt",
    "application/pdf": "pdf",
    "text/csv": "csv",
    "text/markdown": "md",
}


@dataclass(frozen=True, slots=True)
class UploadRules:
    formats: Sequence[str]
    max_megabytes: int
    advice: Callable[[str], str] = lambda name: ""  # more to say of a file that is refused for its format

    @property
    def max_bytes(self) -> int:
        return self.max_megabytes * 2**20

    def knows(self, file_name: str) -> bool:
        return PureWindowsPath(file_name).suffix[1:].lower() in self.formats

    def too_large(self) -> TooLarge:
        message = f"The file is larger than the limit of {self.max_megabytes} MB."
        return TooLarge(message, "file_too_large", field="file", limitBytes=self.max_bytes)

    def admit(self, file_name: str, size: int) -> str:
        """The name to cite: some browsers send the whole path."""
        path = PureWindowsPath(storable(file_name).strip())
        check_length("file name", path.name, 255)
        if not self.knows(path.name):
            message = (
                f"{path.name} is not in a supported format: {', '.join(self.formats)}. {self.advice(path.name)}".strip()
            )
            raise Invalid(message, "unsupported_format", field="file", formats=list(self.formats))
        if size > self.max_bytes:
            raise self.too_large()
        if size == 0:
            raise Invalid(f"{path.name} is empty.", "empty_file", field="file")
        return path.name

    def admit_page(self, url: str, media_type: str, size: int) -> str:
        """A name for it that ends as its format does, which is how its reader is chosen."""
        parts = urlsplit(url)
        path = PurePosixPath(unquote(parts.path))
        ending = _ENDINGS.get(media_type) or path.suffix[1:]
        name = re.sub(r"[\\/:]+", " ", f"{parts.hostname}{str(path).removesuffix(f'.{ending}')} {parts.query}").strip(
            " ."
        )
        if not self.knows(f"{name}.{ending}"):
            raise Invalid(f"The address gives {media_type}, which cannot be read.", "unsupported_format", field="url")
        return self.admit(f"{name[:200]}.{ending}", size)
