"""What a redirect's title is to the entity that it leads to: a synonym, a kind of it, or a neighbouring topic."""

from collections.abc import Callable

from rapidfuzz.distance import Prefix

from denota.kg.indexes.names import names_in_gloss
from denota.kg.snapshot import Snapshot
from denota.linking.identity import lexicon
from denota.linking.identity.names import Fit, compare
from denota.linking.identity.negation import contradict
from denota.records import Relation
from denota.text import split_qualifier, stems, words

# Endings that make a person, an activity or a place of a word for something else.
_AGENTS = ("ist", "er", "or", "ian", "eur", "man", "men")
_DERIVED = (*_AGENTS, "ing", "ery", "ism", "ship", "ology")
_KIND_WORDS = 6


def redirect_relation(snapshot: Snapshot, title: str, entity: int) -> Relation:
    catalog, language = snapshot.catalog, snapshot.settings.language
    title, (label, qualifier) = split_qualifier(title)[0], split_qualifier(catalog.labels[entity])
    comparison = compare(title, label, language)
    if comparison.agrees or (qualifier and compare(title, f"{label} {qualifier}", language).agrees):
        return "same"
    asked, named, gloss = words(title), words(label), catalog.gloss_of(entity)
    if not asked or not named:
        return "same"
    if comparison.fit == Fit.CONFLICT or contradict(title, label, language):
        return "related"
    if any(compare(" ".join(asked), " ".join(name), language).agrees for name in names_in_gloss(gloss)):
        return "same"
    if _is_proper_name(catalog.labels[entity], gloss):
        return "same"  # A person or a place has no kinds, and its longer and shorter names are all its own.

    asked_stems, named_stems = stems(asked, language), stems(named, language)
    if comparison.fit == Fit.NARROWER:  # But `computer mouse` only says what `Mouse (computing)` does.
        return "same" if set(asked_stems) <= {*named_stems, *stems(words(qualifier), language)} else "broader"
    if _is_compound(asked[-1], named, language, str.endswith):
        return "broader"
    if _is_derived(asked[-1].removesuffix("s"), named[-1].removesuffix("s")):
        return "related"
    if asked_stems[-1] == named_stems[-1]:  # Where several such titles meet, they may be kinds of one thing.
        is_used = f" {' '.join(asked_stems)} " in f" {' '.join(stems(words(gloss), language))} "
        titles = {name for name in snapshot.names.stems_of(entity).split("\n") if named_stems[-1] in name.split()}
        return "same" if is_used or len(titles) <= 2 or set(asked_stems) <= set(named_stems) else "related"
    if named_stems[-1] in asked_stems or _is_compound(asked[-1], named, language, str.startswith):
        # A perfume bottle is no perfume, but a tuna fish is a tuna, as the gloss says.
        kinds = stems(words(gloss.partition(" is ")[2])[:_KIND_WORDS] + words(qualifier), language)
        return "same" if asked_stems[-1] in kinds else "related"
    return "same"


def _is_proper_name(label: str, gloss: str) -> bool:
    tokens = split_qualifier(label)[0].split()
    if len(tokens) > 1:
        return tokens[-1][0].isupper() and (
            not tokens[-1].isupper() or f" {tokens[0].lower()}" not in f" {gloss or label.lower()}"
        )
    return f" {tokens[0]}" in gloss and f" {tokens[0].lower()}" not in gloss


def _is_compound(word: str, named: list[str], language: str, has: Callable[[str, str], bool]) -> bool:
    """`macronutrient` ends with `nutrient`, and `dartboard` starts with `dart`."""
    whole, part = word.removesuffix("s"), "".join(named).removesuffix("s")
    return has(whole, part) and len(whole) > len(part) + 2 and lexicon.has_entry(part, language)


def _is_derived(asked: str, named: str) -> bool:
    """As `archaeologist` is from `archaeology`, and `baking` beside `baker`."""
    shared = Prefix.similarity(asked, named)
    if shared < 3 or shared < min(len(asked), len(named)) - 3:
        return False
    return any(asked.endswith(ending) != named.endswith(ending) for ending in _DERIVED)
