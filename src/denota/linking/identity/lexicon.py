"""What a language's dictionary says of a word: simplemma's, and for English also pyspellchecker's word counts."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from denota.io.files import cache_folder, made_once
from denota.text import primary_language

_LAYOUT = 1
_FREQUENT = 2000  # Uses, in the counts that come with the English word list.


class _Entry(NamedTuple):
    lemma: str = ""
    uses: int = 0


def is_common_word(word: str, language: str) -> bool:
    """Whether it is an everyday word, and not only a name, a symbol or a slip."""
    return _entry(word.lower(), language).lemma.islower()


def is_listed_name(word: str, language: str) -> bool:
    """Whether the dictionary has it with a capital, as it has given names, surnames and places."""
    return bool(_entry(word.capitalize(), language).lemma)


def has_entry(word: str, language: str) -> bool:
    return bool(_entry(word.lower(), language).lemma) or is_listed_name(word, language)


def is_word(word: str, language: str) -> bool:
    """Whether anybody might mean it. With no dictionary for the language, they might."""
    return has_entry(word, language) or _entry(word.lower(), language).uses > 0 or _entry("", language).uses == 0


def is_name(word: str, language: str) -> bool:
    """Whether a word that is written with a capital is likely to be a proper name."""
    return word[:1].isupper() and (is_listed_name(word, language) or not is_word(word, language))


def is_frequent_noun(word: str, language: str) -> bool:
    """Known only for English, where a noun is told by its plural."""
    plurals = (form for form in (word, word + "s", word + "es", word[:-1] + "ies") if form.endswith("s"))
    return _entry(word, language).uses >= _FREQUENT and any(lemma(form, language) != form for form in plurals)


def lemma(word: str, language: str) -> str:
    lemmas = (_entry(form, language).lemma for form in (word, word.lower(), word.capitalize()))
    return next(filter(None, lemmas), word).lower()


@lru_cache(100_000)
def _entry(word: str, language: str) -> _Entry:
    query = "SELECT lemma, uses FROM words WHERE word = ?"
    return _Entry(*_database(primary_language(language)).execute(query, [word]).fetchone() or ())


@cache
def _database(language: str) -> sqlite3.Connection:
    """Loading the libraries' own files would add a third of a second to every start, so they are copied once."""
    folder = cache_folder() / "dictionaries" / f"{language if language.isalpha() else 'none'}-{_LAYOUT}"
    made_once(folder, "preparing a dictionary", partial(_write_database, language))
    uri = (folder / "words.sqlite").absolute().as_uri() + "?immutable=1"
    return sqlite3.connect(uri, uri=True, check_same_thread=False, cached_statements=0)


def _write_database(language: str, folder: Path) -> None:
    with closing(sqlite3.connect(folder / "words.sqlite")) as database, database:
        database.execute("CREATE TABLE words (word TEXT PRIMARY KEY, lemma TEXT, uses INT) WITHOUT ROWID")
        database.executemany("REPLACE INTO words VALUES (?, ?, ?)", _words(language))


def _words(language: str) -> Iterator[tuple[str, str, int]]:
    """The empty word counts all the others."""
    from simplemma.strategies import DefaultDictionaryFactory
    from spellchecker import SpellChecker

    try:
        lemmas = DefaultDictionaryFactory().get_dictionary(language)
    except ValueError:
        return
    counts = SpellChecker().word_frequency.dictionary if language == "en" else {}
    yield from ((word, lemmas.get(word, ""), counts.get(word, 0)) for word in sorted({*lemmas, *counts}))
    yield "", "", len(lemmas)
