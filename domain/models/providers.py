"""What can be chosen as a model, and the rules for a choice's secrets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from typing import Any, Literal

from domain.errors import Invalid

MASK = "********"

Kind = Literal["text", "url", "secret", "integer", "number", "money", "boolean", "object"]
_TYPES: dict[Kind, tuple[type, ...]] = {
    "text": (str,),
    "url": (str,),
    "secret": (str,),
    "integer": (int,),
    "number": (int, float),
    "money": (str, int, float),
    "boolean": (bool,),
    "object": (dict,),
}


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    kind: Kind
    description: str
    required: bool = False
    default: Any = None
    least: float = 0
    most: float = 1_000_000
    secret: bool = False

    def checked(self, value: Any, field: str) -> Any:
        if value in (None, ""):
            if self.required and self.default is None:
                raise Invalid(f"{field} is required.", field=field)
            return self.default
        if type(value) not in _TYPES[self.kind]:
            raise Invalid(f"{field} must be of the kind {self.kind}.", field=field)
        if self.kind in ("integer", "number", "money") and not self._in_range(value):
            raise Invalid(f"{field} must be a number from {self.least} to {self.most}.", field=field)
        if self.kind in ("url", "secret"):
            value = value.strip()
        if self.kind == "secret":
            check_header_value(field, value)
        return f"{round(Decimal(str(value)), 12).normalize():f}" if self.kind == "money" else value

    def _in_range(self, value: Any) -> bool:
        try:
            return bool(self.least <= Decimal(str(value)) <= self.most)
        except InvalidOperation:
            return False


@dataclass(frozen=True, slots=True)
class ModelChoice:
    provider: str
    config: dict[str, Any] = field(default_factory=dict, repr=False)
    by_operator: bool = False  # from the server's own settings, so its address may be a private one


@dataclass(frozen=True, slots=True)
class Provider:
    name: str
    label: str
    parameters: tuple[Parameter, ...]
    operator_only: bool = False  # it reads the server's disk, or runs code there

    def choose(self, given: Mapping[str, Any], earlier: Sequence[ModelChoice], field: str) -> ModelChoice:
        for name in given.keys() - {parameter.name for parameter in self.parameters}:
            raise Invalid(f"{field}.{name} is not a parameter of {self.name}.", field=f"{field}.{name}")
        kept = [p.name for p in self.parameters if p.secret and given.get(p.name) == MASK]
        config = {
            p.name: p.checked(given.get(p.name), f"{field}.{p.name}") for p in self.parameters if p.name not in kept
        }
        for name in kept:
            same_place = (
                c for c in earlier if c.provider == self.name and self._place(c.config) == self._place(config)
            )
            stored = next((c.config[name] for c in same_place if c.config.get(name) and not c.by_operator), None)
            config[name] = kept_secret(stored, f"{field}.{name}")
        return ModelChoice(self.name, config)

    def masked(self, choice: ModelChoice) -> ModelChoice:
        # The operator's own addresses and options are no tenant's business either.
        shown = {"model": _without_folders(choice.config["model"])} if choice.by_operator else choice.config
        secret = {parameter.name for parameter in self.parameters if parameter.secret}
        config = {name: MASK if name in secret and value else value for name, value in shown.items()}
        return ModelChoice(self.name, config, choice.by_operator)

    def addresses(self, choice: ModelChoice) -> dict[str, str]:
        return {p.name: choice.config[p.name] for p in self.parameters if p.kind == "url"}

    def _place(self, config: Mapping[str, Any]) -> list[Any]:
        return [config.get(p.name) for p in self.parameters if p.kind == "url" or p.name == "class"]


def provider_named(providers: Sequence[Provider], name: str, field: str) -> Provider:
    for provider in providers:
        if provider.name == name:
            return provider
    raise Invalid(f"{field} must be one of: {', '.join(provider.name for provider in providers)}.", field=field)


def kept_secret(stored: Any, field: str) -> Any:
    """A mask stands for the secret saved with the same address. Another address never receives that one."""
    if not stored:
        raise Invalid(f"Enter {field} again: no secret is saved for this address.", "secret_required", field=field)
    return stored


def check_header_value(field: str, value: str) -> None:
    if not (value.isascii() and value.isprintable() and len(value) <= 4096):
        raise Invalid(f"{field} must be at most 4,096 printable ASCII characters.", field=field)


def _without_folders(model: str) -> str:
    return model.rstrip("/").rpartition("/")[2] if model.startswith(("/", "~", ".")) else model
