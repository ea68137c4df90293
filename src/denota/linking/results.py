"""Lists of links and tags, which show as tables and convert to other libraries' types."""

from collections.abc import Iterable
from html import escape
from typing import TYPE_CHECKING, Any, ClassVar

from denota.errors import MissingExtra
from denota.kg.saved.statements import link_statements
from denota.queries import PREFIXES
from denota.records import Link, Tag

if TYPE_CHECKING:
    import pandas
    import rdflib

_ROWS_SHOWN = 30


class _Results[Result: Link | Tag](list[Result]):
    columns: ClassVar[tuple[str, ...]]
    row_labels: Any = None  # The index of the pandas object that the inputs came from.

    def __init__(self, name: str, results: Iterable[Result], version: str = "") -> None:
        super().__init__(results)
        self.name = name
        self.version = version  # Of the decisions that they show. `review` takes it as `based_on`.

    def to_dataframe(self) -> "pandas.DataFrame":
        """One row for each result, without the candidates, under the index that its input had."""
        try:
            import pandas
        except ImportError as error:
            raise MissingExtra("a DataFrame", "pandas") from error
        rows = [result.to_dict() for result in self]
        frame = pandas.DataFrame(rows, self.row_labels, None if rows else list(self.columns))
        return frame.drop(columns="candidates", errors="ignore")

    def __repr__(self) -> str:
        first = "".join(f"\n  {result!r}" for result in self[:5]) + "\n  ..." * (len(self) > 5)
        return f"<{type(self).__name__}: {self._summary()}{first}>"

    def _repr_html_(self) -> str:
        def row(tag: str, cells: Iterable[Any]) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(str(cell or ''))}</{tag}>" for cell in cells) + "</tr>"

        rows = (row("td", (getattr(result, name) for name in self.columns)) for result in self[:_ROWS_SHOWN])
        caption = self._summary() + f"; the first {_ROWS_SHOWN} are shown" * (len(self) > _ROWS_SHOWN)
        return f"<table><caption>{caption}</caption>{row('th', self.columns)}{''.join(rows)}</table>"

    def _summary(self) -> str:
        return f"{sum(result.iri is not None for result in self):,} of {len(self):,} have an entity"


class Tags(_Results[Tag]):
    columns = ("text", "image", "label", "iri", "confidence", "status", "problem")


class Links(_Results[Link]):
    columns = ("term", "label", "iri", "relation", "confidence", "status", "evidence")

    def __init__(self, name: str, links: Iterable[Link], version: str = "") -> None:
        super().__init__(name, links, version)
        self.unsatisfiable: dict[str, list[Link]] = {}  # After `check`: each such class, and the links that cause it.

    def to_graph(self) -> "rdflib.Graph":
        """The statements that saving the links would store."""
        import rdflib

        graph = rdflib.Graph()
        for prefix in ("dn", "dbr"):
            graph.bind(prefix, PREFIXES[prefix])
        return graph.parse(data="".join(f"{triple} .\n" for triple in link_statements(self.name, self)), format="nt")
