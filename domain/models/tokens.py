def estimate_tokens(text: str) -> int:
    """A token for each Chinese character and for every three others: high for most tokenizers, so safe."""
    return len(text.encode()) // 3 + 1


def clip_to_tokens(text: str, tokens: int) -> str:
    return text.encode()[: max(tokens - 1, 0) * 3].decode(errors="ignore")
