"""Two classes that are the same as one entity would be equated, so all but one become only close to it."""

from collections.abc import Sequence
from dataclasses import replace

from denota.records import STATED, Link
from denota.text import name_key

_OUTDONE = ", but the identity is held by "


def one_identity_each(links: Sequence[Link]) -> list[Link]:

    def is_claim(link: Link) -> bool:
        return bool(link.source) and (link.relation == "same" or (link.close and link.method != STATED))

    def strength(link: Link) -> tuple[object, ...]:
        standing = not link.reviewed, link.method != STATED, link.close
        return *standing, -link.confidence, name_key(link.term) != name_key(link.label or ""), link.source

    def settled(link: Link) -> Link:
        holder, evidence = holders[link.iri], link.evidence.partition(_OUTDONE)[0]
        if holder.source == link.source or (link.method == STATED and not holder.reviewed):
            return replace(link, relation="same", close=False, evidence=evidence) if link.close else link
        return replace(link, relation="related", close=True, evidence=f"{evidence}{_OUTDONE}{holder.term}")

    holders = {link.iri: link for link in sorted(filter(is_claim, links), key=strength, reverse=True)}
    return [settled(link) if is_claim(link) else link for link in links]
