"""What a language's dictionary says of a word. Each takes a fifth of a second to load, so it is asked late."""

from collections.abc import Mapping
from functools import cache

from denota.text import primary_language

_FREQUENT = 2000  # Uses, in the counts that come with the English word list.


def is_common_word(word: str, language: str) -> bool:
    """Whether it is an everyday word, and not only a name, a symbol or a slip."""
    return _lemmas(language).get(word.lower(), "").islower()


def is_listed_name(word: str, language: str) -> bool:
    """Whether the dictionary has it with a capital, as it has given names, surnames and places."""
    return word.capitalize() in _lemmas(language)


def has_entry(word: str, language: str) -> bool:
    return word.lower() in _lemmas(language) or is_listed_name(word, language)


def is_word(word: str, language: str) -> bool:
    """Whether anybody might mean it. With no dictionary for the language, they might."""
    if not _lemmas(language) or has_entry(word, language):
        return True
    return primary_language(language) == "en" and word.lower() in _english_counts()


def is_name(word: str, language: str) -> bool:
    """Whether a word that is written with a capital is likely to be a proper name."""
    return word[:1].isupper() and (is_listed_name(word, language) or not is_word(word, language))


def is_frequent_noun(word: str, language: str) -> bool:
    """Known only for English, where a noun is told by its plural."""
    plurals = (word, word + "s", word + "es", word[:-1] + "ies")
    has_plural = any(form.endswith("s") and _lemmas(language).get(form, form) != form for form in plurals)
    return has_plural and primary_language(language) == "en" and _english_counts().get(word, 0) >= _FREQUENT


def lemma(word: str, language: str) -> str:
    lemmas = _lemmas(language)
    return (lemmas.get(word) or lemmas.get(word.lower()) or lemmas.get(word.capitalize()) or word).lower()


@cache
def _lemmas(language: str) -> Mapping[str, str]:
    from simplemma.strategies import DefaultDictionaryFactory

    try:
        return DefaultDictionaryFactory().get_dictionary(primary_language(language))
    except ValueError:
        return {}


@cache
def _english_counts() -> Mapping[str, int]:
    from spellchecker import SpellChecker

    return SpellChecker().word_frequency.dictionary
