from domain.knowledge.reading import Unreadable


def password_protected() -> Unreadable:
    return Unreadable("The file is encrypted. Save a copy without the password and upload that.", "encrypted")
