"""The errors that denota raises on purpose. Each message names the cause, and the file and place where there is one."""

from typing import Any


class DenotaError(Exception):
    """Base of every error whose message is meant for the user."""


class InputError(DenotaError, ValueError):
    """A file, query or argument cannot be used as it is."""


class UnknownOption(InputError, TypeError):
    """A method was given an option that it does not have."""


class NotSaved(InputError):
    """No saved list or batch has that name."""


class StaleWrite(InputError):
    """A decision was based on a state that has changed since. Nothing was recorded."""


class TooFewExamples(InputError):
    """There is too little to train on."""


class KnowledgeBaseError(DenotaError):
    """The knowledge base is missing, closed, damaged or of a newer format."""


class ModelError(DenotaError):
    """A model cannot be found or loaded."""


class ServiceError(DenotaError):
    """A service failed, or refused. When linking, `finished` has the links of the terms that it did answer."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.finished: list[Any] = []


class MissingExtra(ModelError):
    """Something needs libraries that a plain install leaves out."""

    def __init__(self, purpose: str, extra: str) -> None:
        super().__init__(f"{purpose} needs the extra `{extra}`; install it with: pip install 'denota[{extra}]'")
