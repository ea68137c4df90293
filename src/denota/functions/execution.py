"""Running a query so that no failure passes for an empty result."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from pyoxigraph import QueryBoolean, QuerySolutions, QueryTriples, Store

from denota.errors import InputError
from denota.kg.iris import DN
from denota.queries import PREFIXES
from denota.queries.checks import check_size, invalid

if TYPE_CHECKING:
    from denota.kg.snapshot import Snapshot

Results = QuerySolutions | QueryBoolean | QueryTriples
Call = Callable[[str, tuple[Any, ...]], Any]  # From a function's name and its arguments to its value, all RDF terms.

_NAMES = ("link", "linkRelation", "linkConfidence", "candidate", "candidateScore", "tag", "tagConfidence")
FUNCTIONS = {name: getattr(DN, name) for name in (*_NAMES, "similarity", "nearest", "vector")}


class Execution:
    """One run of a query. Entering it gives the results, which stream, and must be read in the same thread.

    Oxigraph takes an exception in a custom function for "no value". So the first one is kept, and raised on leaving.
    """

    def __init__(self, store: Store, query: str, call: Call, **options: Any) -> None:
        """`options` are those of `Store.query`."""
        self._store, self._query, self._call, self._options = store, query, call, options
        self._failure: BaseException | None = None

    def __enter__(self) -> Results:
        query = self._query
        check_size(query)
        # Declaring what a query never names would take a third of a small query's time.
        prefixes = {prefix: iri for prefix, iri in PREFIXES.items() if prefix in query}
        functions: Any = {iri: partial(self._guarded, name) for name, iri in FUNCTIONS.items() if name in query}
        try:
            results = self._store.query(query, prefixes=prefixes, custom_functions=functions, **self._options)
        except SyntaxError as error:
            raise invalid(query, error) from error
        except (RuntimeError, UnicodeError) as error:
            raise InputError(f"the query cannot be run: {error}") from error
        self.check()
        return results

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        self.check()
        if isinstance(error, RuntimeError):
            raise InputError(f"the query failed: {error}") from error

    def check(self) -> None:
        """Raise what has gone wrong in a function so far."""
        if self._failure:
            raise self._failure

    def _guarded(self, name: str, *arguments: Any) -> Any:
        try:
            return None if self._failure else self._call(name, arguments)
        except BaseException as error:
            self._failure = error
            return None


def run(snapshot: Snapshot, query: str) -> Execution:
    from denota.functions.library import Functions  # Late, so that the server's query processes stay small.

    return Execution(snapshot.store, query, Functions(snapshot).call)
