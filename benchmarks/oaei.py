"""The pairs of ontologies from the Ontology Alignment Evaluation Initiative, by track."""

from denota.ontologies.alignment import read_alignment

# Each track's folder, and the published F.
TRACKS = {
    "anatomy": ("oaei-anatomy", "Matcha .941, with background; LogMap .881"),
    "conference": ("oaei-conference", "GraphMatcher .78; LogMap .68"),
    "common-kg": ("oaei-commonkg", "LLMs4OM .942"),
    "circular-economy": ("oaei-circular-economy", "Agent-OM .708"),
    "digital-humanities": ("oaei-dh", "Matcha .63, on eight pairs"),
    "materials": ("oaei-mse", "Matcha .176 and .339"),
}
NEVER_FITTED = ("anatomy", "conference", "materials")


def tasks(data, track):
    """A source, a target and the reference's identities, which may run either way, for each pair."""
    folder = data / "gold" / TRACKS[track][0]
    for file in sorted(folder.rglob("reference*.rdf.gz")):
        if names := file.name.split(".")[1:-2]:
            sides = [folder / "ontologies" / f"{name}.owl.gz" for name in names[0].split("-")]
        else:
            sides = [file.with_name("source.rdf.gz"), file.with_name("kb.rdf.gz")]
        yield *sides, {frozenset([m.term.source, m.target]) for m in read_alignment(file) if m.relation == "same"}
