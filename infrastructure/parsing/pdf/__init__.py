from infrastructure.parsing.pdf.document import read

__all__ = ["read"]
