import base64
import hashlib
import os
from collections.abc import Callable
from typing import Any

import msgspec
import structlog
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

log = structlog.get_logger()

_SECRET_FIELDS = frozenset({"apiKey", "api_key", "arguments"})


class Vault:
    """Encrypts the secret fields of a JSON value, bound to their tenant. The rest stays readable, so that
    losing the key loses the secrets and nothing else."""

    def __init__(self, key: str) -> None:
        self._cipher = AESGCM(hashlib.sha256(key.encode()).digest())

    def sealed(self, value: Any, tenant_id: str | None) -> Any:
        def seal(secret: Any) -> str:
            nonce = os.urandom(12)
            sealed = self._cipher.encrypt(nonce, msgspec.json.encode(secret), str(tenant_id).encode())
            return base64.b64encode(nonce + sealed).decode()

        return _with_secrets(msgspec.to_builtins(value), seal)

    def unsealed(self, value: Any, tenant_id: str | None) -> Any:
        def unseal(text: str) -> Any:
            sealed = base64.b64decode(text)
            try:
                return msgspec.json.decode(self._cipher.decrypt(sealed[:12], sealed[12:], str(tenant_id).encode()))
            except InvalidTag:
                log.error("A stored secret was sealed with another CASEWRIGHT_SECRET_KEY.", tenant=tenant_id)
                return None

        return _with_secrets(value, unseal)


def _with_secrets(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, list | tuple):
        return [_with_secrets(item, change) for item in value]
    if isinstance(value, dict):
        return {
            name: change(item) if item and name in _SECRET_FIELDS else _with_secrets(item, change)
            for name, item in value.items()
        }
    return value
