"""The zip package that .docx, .xlsx and .pptx files share."""

from io import BytesIO
from zipfile import ZipFile

from domain.knowledge.reading import Unreadable
from infrastructure.parsing.encryption import password_protected

MAX_UNPACKED_MB = 400
_COMPOUND_FILE = bytes.fromhex("d0cf11e0a1b11ae1")


def refuse_encrypted_package(content: bytes) -> None:
    # Office wraps an encrypted package in the container of its 97-2003 formats.
    if content.startswith(_COMPOUND_FILE) and "EncryptedPackage".encode("utf-16-le") in content:
        raise password_protected()


def open_package(content: bytes) -> ZipFile:
    refuse_encrypted_package(content)
    package = ZipFile(BytesIO(content))
    if sum(part.file_size for part in package.infolist()) > MAX_UNPACKED_MB * 2**20:
        raise Unreadable(
            f"The file unpacks to more than the limit of {MAX_UNPACKED_MB} MB. Split it into smaller files.",
            "too_complex",
        )
    return package
