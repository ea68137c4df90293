// Shows the view that the address names, such as #/lists/objects.txt.

import { counted, fill, problem, toast } from "./dom.js";
import { entityView } from "./entity.js";
import { api } from "./http.js";
import { linkView } from "./link.js";
import { queryView } from "./query.js";
import { referenceView } from "./reference.js";
import { reviewView } from "./review.js";
import { tagView } from "./tag.js";

const VIEWS = {
  link: linkView,
  tag: tagView,
  entity: entityView,
  query: queryView,
  api: referenceView,
  lists: (info, ...parts) => reviewView(info, "lists", ...parts),
  batches: (info, ...parts) => reviewView(info, "batches", ...parts),
};
const TAB_OF = { lists: "link", batches: "tag" };

async function show() {
  const address = location.hash;
  const [, named, ...parts] = address.split("/");
  const view = Object.hasOwn(VIEWS, named) ? named : "link";
  for (const tab of document.querySelectorAll("nav a")) {
    tab.ariaCurrent = tab.hash === `#/${TAB_OF[view] ?? view}` ? "page" : null;
  }
  const content = await api("info")
    .then((info) => {
      const about = [info.name, counted(info.entities, "entity", "entities"), info.read_only && "read-only"];
      document.querySelector("#about").textContent = about.filter(Boolean).join(" · ");
      return VIEWS[view](info, ...parts.map(decodeURIComponent));
    })
    .catch(problem);
  if (address !== location.hash) return;
  fill(document.querySelector("main"), content).querySelector("[autofocus]")?.focus({ preventScroll: true });
  scrollTo(0, 0);
}

if (location.hash.startsWith("#token=")) {
  sessionStorage.setItem("token", location.hash.slice("#token=".length));
  history.replaceState(null, "", "#/link");
}
addEventListener("hashchange", show);
addEventListener("unhandledrejection", (event) => toast(event.reason.message));
// A view that wants the keyboard has a `keys` function on its element.
addEventListener("keydown", (event) => document.querySelector("main > *")?.keys?.(event));
show();
