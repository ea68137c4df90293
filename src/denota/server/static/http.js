// Talking to the server.

export async function send(path, { method = "GET", json, body, headers = {}, signal } = {}) {
  if (json) [body, headers] = [JSON.stringify(json), { "Content-Type": "application/json" }];
  const token = sessionStorage.getItem("token");
  if (token) headers.Authorization = `Bearer ${token}`;
  const response = await fetch(path, { method, body, headers, signal }).catch(() => {
    throw new Error("The server does not answer. Is `denota serve` still running?");
  });
  if (response.ok) return response;
  if (response.status === 401) {
    const given = prompt("Saving needs the server's token:");
    if (given) {
      sessionStorage.setItem("token", given.trim());
      return send(path, { method, body, headers });
    }
  }
  const isJson = response.headers.get("Content-Type") === "application/json";
  const message = isJson ? (await response.json()).detail : await response.text();
  throw Object.assign(new Error(message), { status: response.status });
}

export const api = async (path, options) => (await send(`/api/${path}`, options)).json();
export const savedPath = (kind, name) => `saved/${kind}/${encodeURIComponent(name)}`;

/** Start a job and wait for its end, telling `onProgress` how far it is. */
export async function runJob(path, options, onProgress) {
  onProgress({ stage: "Sending" });
  let job = await api(path, { method: "PUT", ...options });
  while (job.state !== "done") {
    if (job.state === "failed") throw new Error(job.stage);
    onProgress(job);
    await new Promise((resume) => setTimeout(resume, 200));
    job = await api(`jobs/${job.id}`);
  }
}
