"""A list of links that converts to other libraries' types."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from denota.kg.links import link_statements
from denota.queries import PREFIXES
from denota.records import Link

if TYPE_CHECKING:
    import pandas
    import rdflib


class Links(list[Link]):
    def __init__(self, name: str, links: Iterable[Link]) -> None:
        super().__init__(links)
        self.name = name

    def to_graph(self) -> "rdflib.Graph":
        """The statements that saving the links would store."""
        import rdflib

        graph = rdflib.Graph()
        for prefix in ("dn", "dbr"):
            graph.bind(prefix, PREFIXES[prefix])
        return graph.parse(data="".join(f"{triple} .\n" for triple in link_statements(self.name, self)), format="nt")

    def to_dataframe(self) -> "pandas.DataFrame":
        """One row for each link, without the candidates."""
        import pandas

        return pandas.DataFrame([link.to_dict() for link in self]).drop(columns="candidates", errors="ignore")
