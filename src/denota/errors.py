"""The errors that denota raises on purpose. Each message names the cause, and the file and place where there is one."""


class DenotaError(Exception):
    """Base of every error whose message is meant for the user."""


class InputError(DenotaError, ValueError):
    """A file, query or argument cannot be used as it is."""


class KnowledgeBaseError(DenotaError):
    """The knowledge base is missing, closed, damaged or of a newer format."""


class ModelError(DenotaError):
    """A model cannot be found or loaded."""
