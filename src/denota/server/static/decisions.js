// Sending decisions. The page never waits for one: they queue, go in batches, and are tried again until they land.

import { api } from "./http.js";

const busy = new Set();
addEventListener("beforeunload", (event) => busy.size && event.preventDefault());

/** Resolves once every decision so far is saved or refused. */
export const settled = () => Promise.all(busy);

/** Gives a function that queues a row's review. `on` has the callbacks `saved`, `refused` and `status`. */
export function decisionQueue(path, on) {
  const waiting = new Map();
  const versions = new Map(); // Of the rows as this page's own decisions left them.
  let sending = null;

  const basedOnLatest = (sent) => ({ ...sent, based_on: [sent.based_on, versions.get(sent.key) ?? ""].sort()[1] });

  async function drain() {
    while (waiting.size) {
      const batch = [...waiting.values()].slice(0, 1000);
      const done = () => batch.forEach((sent) => waiting.get(sent.key) === sent && waiting.delete(sent.key));
      on.status("Saving…");
      try {
        const rows = await api(path, { method: "PATCH", json: batch.map(basedOnLatest) });
        for (const { key, version } of rows) versions.set(key, version);
        done();
        on.saved(rows.filter((row) => !waiting.has(row.key)));
      } catch (error) {
        if (error.status < 500 && error.status !== 429) {
          done();
          on.status("Not saved");
          on.refused(error);
          if (!waiting.size) return;
        } else {
          on.status(`Not saved yet, trying again. ${error.message}`);
          await new Promise((resume) => setTimeout(resume, 2000));
        }
      }
    }
    on.status("All decisions saved");
  }

  return ({ row, key, version, review }) => {
    waiting.set(key, { row, key, based_on: version, ...review });
    if (sending) return;
    sending = drain().finally(() => {
      busy.delete(sending);
      sending = null;
    });
    busy.add(sending);
  };
}
