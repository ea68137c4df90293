// OpenRefine 3.6 does not encode a `#` in an id, so the end of the id never reached the server. Ask again.
if (location.hash) {
  const id = decodeURI(location.href.slice(location.href.indexOf("?id=") + "?id=".length));
  location.replace(`?${new URLSearchParams({ id })}`);
}
