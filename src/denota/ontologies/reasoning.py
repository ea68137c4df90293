"""Asking a reasoner which classes can have no members once identities join two ontologies, and which links do that."""

import io
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stderr
from functools import cache

from pyoxigraph import BlankNode, NamedNode, RdfFormat, Store, Triple, serialize

from denota.errors import InputError, MissingExtra, ModelError
from denota.io.progress import counted, log, progress
from denota.kg.iris import OWL, RDF
from denota.kg.outline import Kind, individuals_in, kinds_in
from denota.kg.store.graphs import is_from_sources
from denota.queries import select
from denota.records import Link

Some = tuple[int, ...]  # Positions of links.


def check_reasoner() -> None:
    """Before the linking, so that none of it is wasted."""
    try:
        import owlready2
    except ImportError as error:
        raise MissingExtra("The option check", "reasoner") from error
    if not shutil.which(owlready2.JAVA_EXE):
        raise ModelError("The option check needs Java, to run the reasoner HermiT")


def unsatisfiable(source: Store, target: Store, links: Sequence[Link]) -> dict[str, list[Link]]:
    """Each class that the identities make unsatisfiable, with a least set of them that does so.

    Where they make the whole inconsistent, the class is `owl:Thing`.
    """
    axioms = serialize([*_logical(source, "s"), *_logical(target, "t")], format=RdfFormat.N_TRIPLES) or b""
    kinds = individuals_in(source) | kinds_in(source)
    claims = [link for link in links if link.relation == "same" and link.source and link.source != link.iri]
    stated = [_equivalence(link, kinds.get(str(link.source), Kind.CLASS)) for link in claims]
    with progress("Reasoning", "runs") as bar:

        @cache
        def broken_by(some: Some) -> frozenset[str]:
            bar.update()
            return _reason(axioms + b"".join(stated[at] for at in some))

        if OWL.Thing.value in (already := broken_by(())):
            raise InputError("the ontologies are inconsistent even without links, so there is nothing to check")
        if already:
            log.warning("%s unsatisfiable even without links", counted(len(already), "class is", "classes are"))
        found: dict[str, list[Link]] = {}
        # Each cause is set aside once it is found, which may uncover classes that an inconsistency hid.
        left = tuple(sorted(range(len(claims)), key=lambda at: claims[at].confidence))
        while unexplained := broken_by(left) - already - found.keys():
            cause = _least(left, lambda some: not unexplained.isdisjoint(broken_by(tuple(sorted(some)))))
            explained = broken_by(tuple(sorted(cause))) - already
            found = {iri: [claims[at] for at in cause] for iri in explained} | found
            left = tuple(at for at in left if at != cause[0]) if OWL.Thing.value in explained else left
    return dict(sorted(found.items()))


def _least(links: Some, breaks: Callable[[Some], bool], kept: Some = (), may_suffice: bool = False) -> Some:
    """A subset that breaks it together with `kept`, and from which none can be spared: Junker's QuickXplain."""
    if may_suffice and breaks(kept):
        return ()
    if len(links) == 1:
        return links
    first, second = links[: len(links) // 2], links[len(links) // 2 :]
    of_second = _least(second, breaks, kept + first, True)
    return _least(first, breaks, kept + of_second, bool(of_second)) + of_second


def _logical(store: Store, side: str) -> Iterator[Triple]:
    """The axioms on classes and properties. Imports are left out, since the reasoner would fetch them."""
    for subject, predicate, value in select(store, "matching/axioms"):
        if is_from_sources(store, Triple(subject, predicate, value)):
            ends = (BlankNode(side + node.value) if isinstance(node, BlankNode) else node for node in (subject, value))
            yield Triple(next(ends), predicate, next(ends))


def _equivalence(link: Link, kind: Kind) -> bytes:
    ends = NamedNode(str(link.source)), NamedNode(str(link.iri))
    predicate = OWL.equivalentProperty if kind >= Kind.PROPERTY else OWL.equivalentClass
    declared = [Triple(end, RDF.type, OWL.Class) for end in ends if kind == Kind.CLASS]
    triples = [*declared, Triple(ends[0], OWL.sameAs if kind == Kind.INDIVIDUAL else predicate, ends[1])]
    return serialize(triples, format=RdfFormat.N_TRIPLES) or b""


def _reason(n_triples: bytes) -> frozenset[str]:
    import owlready2

    world = owlready2.World()
    try:
        with redirect_stderr(io.StringIO()):  # Owlready2 prints advice on the ontologies' style.
            world.get_ontology("http://denota.invalid/").load(fileobj=io.BytesIO(n_triples), format="ntriples")
            owlready2.sync_reasoner_hermit(world, debug=0, ignore_unsupported_datatypes=True)
        rows = world.sparql("SELECT (STR(?class) AS ?iri) { ?class owl:equivalentClass owl:Nothing }")
        return frozenset(iri for (iri,) in rows)
    except owlready2.OwlReadyInconsistentOntologyError:
        return frozenset([OWL.Thing.value])
    except owlready2.OwlReadyError as error:
        raise InputError(f"the reasoner cannot take these ontologies: {' '.join(str(error).split())[:300]}") from error
    finally:
        world.close()
