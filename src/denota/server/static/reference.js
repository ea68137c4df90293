// The OpenAPI description, made readable.

import { h } from "./dom.js";
import { send } from "./http.js";

export async function referenceView() {
  const { paths, components } = await (await send("/openapi.json")).json();

  function typeOf(schema) {
    if (schema.$ref) return schema.$ref.split("/").at(-1);
    if (schema.enum) return schema.enum.join(" | ");
    return (
      schema.anyOf?.map(typeOf).join(" | ") ?? (schema.items ? `[${typeOf(schema.items)}]` : (schema.type ?? "any"))
    );
  }

  const field = (name, schema) => [
    h("dt", h("code", name)),
    h("dd", h("code", typeOf(schema)), " ", schema.description),
  ];
  const jsonOf = (message) => message?.content?.["application/json"]?.schema;

  function operation(path, method, { description, parameters = [], requestBody, responses }) {
    const [body, answer] = [jsonOf(requestBody), jsonOf(responses[200] ?? responses[202])];
    const example = body && components.schemas[typeOf(body)]?.examples?.[0];
    return h(
      "details.panel",
      h("summary", h("b.method", method.toUpperCase()), h("code", path)),
      h("p", description),
      h(
        "dl",
        parameters.map(({ name, schema }) => field(name, schema)),
        body && field("(body)", body),
        answer && field("(answer)", answer),
      ),
      example && h("pre", `curl ${location.origin}${path} --json '${JSON.stringify(example)}'`),
    );
  }

  const shape = ([name, { properties }]) =>
    h(
      "details.panel",
      h("summary", h("code", name)),
      h(
        "dl",
        Object.entries(properties).map((entry) => field(...entry)),
      ),
    );
  const service = (name, path) => [h("dt", name), h("dd", h("a", { href: path }, location.origin + path))];
  return h(
    ".column",
    h("h1", "For programs"),
    h(
      "dl.panel",
      service("SPARQL 1.1", "/sparql"),
      service("Reconciliation 0.2", "/reconcile"),
      service("OpenAPI", "/openapi.json"),
    ),
    h("h2", "Routes"),
    Object.entries(paths).map(([path, methods]) => Object.entries(methods).map((entry) => operation(path, ...entry))),
    h("h2", "Shapes"),
    Object.entries(components.schemas)
      .filter(([name]) => !name.includes("Validation"))
      .map(shape),
  );
}
