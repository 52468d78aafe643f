from importlib.util import find_spec

HOW_TO_INSTALL = 'To read scans and pictures, install Casewright with its OCR extra, "casewright[ocr]".'


def is_installed() -> bool:
    return find_spec("rapidocr") is not None
