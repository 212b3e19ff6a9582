// Calls a capability through its HTTP route.

const SHOWN_HEADERS = ["Location", "ETag", "Retry-After", "Deprecation"];

/**
 * @param {Operation} operation
 * @param {JsonObject} input
 * @param {CallOptions} options
 * @returns {Promise<Reply>}
 */
async function callRoute(operation, input, options) {
  const [target, init] = await routeRequest(operation, input, options);
  const response = await authorizedFetch(APP + target, { ...init, signal: options.signal });
  const headers = SHOWN_HEADERS.flatMap((name) =>
    response.headers.has(name) ? [`${name}: ${response.headers.get(name)}`] : [],
  );
  return { ...(await (response.ok ? routeOutput(operation, response, options) : refusalOf(response))), headers };
}

/**
 * @param {Operation} operation
 * @param {JsonObject} input
 * @param {CallOptions} options
 * @returns {Promise<[string, RequestInit]>}
 */
async function routeRequest(operation, input, { answers = {}, key }) {
  const { method, path = "", files = [] } = operation;
  const rest = new Map(Object.entries(input));
  /** Takes a field out of the body. Outside JSON, null is sent only if it is not the same as no value. */
  const take = (/** @type {string} */ name) => {
    const value = rest.get(name);
    rest.delete(name);
    return value === null && operation.optional?.includes(name) ? undefined : value;
  };
  const target = path.replace(/\{\*?([^}]+)\}/g, (_, name) => pathSegment(operation, name, take(name)));
  const headers = new Headers({
    Accept: operation.returns === "items" ? "text/event-stream" : "application/json, */*",
  });
  for (const [name, header] of operation.headers ?? []) {
    const value = take(name);
    if (value !== undefined) headers.set(header, headerValue(operation, name, header, value));
  }
  if (Object.keys(answers).length) headers.set("Onefold-Answers", withEscapes(JSON.stringify(answers), /[^ -~]/g));
  if (key) headers.set("Idempotency-Key", withEscapes(JSON.stringify(key), /[^ -~]/g));
  if (operation.takes_json) {
    headers.set("Content-Type", "application/json");
    return [target, { method, headers, body: JSON.stringify(await withInlineFiles(Object.fromEntries(rest))) }];
  }

  const form = new FormData();
  for (const name of files) {
    for (const file of [take(name) ?? []].flat().map(asFile)) {
      if (!file) throw new FieldProblem(pathTo("", name), "A file is a `data:` URI, or has `media_type` and `data`.");
      form.append(name, file);
    }
  }
  const pairs = [];
  for (const name of [...rest.keys()]) pairs.push(...queryPairs(operation, name, await withInlineFiles(take(name))));
  const query = pairs.length ? `?${new URLSearchParams(pairs)}` : "";
  return [target + query, { method, headers, body: files.length ? form : null }];
}

/**
 * @param {Operation} operation
 * @param {string} name
 * @param {unknown} value
 */
const fieldText = (operation, name, value) => (operation.quoted?.includes(name) ? JSON.stringify(value) : spelt(value));

/**
 * @param {string} place
 * @param {string} name
 * @param {unknown} value
 */
function cannotSay(place, name, value) {
  const message =
    (value ?? "") === "" ? `Give it a value, because it goes in ${place}.` : `A browser cannot put this in ${place}.`;
  return new FieldProblem(pathTo("", name), message);
}

/**
 * @param {Operation} operation
 * @param {string} name
 * @param {unknown} value
 */
function pathSegment(operation, name, value) {
  if (/^\.{0,2}$/.test(spelt(value ?? ""))) throw cannotSay("the path", name, value);
  return encodeURIComponent(fieldText(operation, name, value));
}

/**
 * @param {Operation} operation
 * @param {string} name
 * @param {string} header
 * @param {unknown} value
 */
function headerValue(operation, name, header, value) {
  const text = fieldText(operation, name, value);
  if (header === "If-Match" && value !== null) return `"${text.replace(/[^!#$&-~]/gu, encodeURIComponent)}"`;
  // A browser silently leaves out the headers that only it may set, such as `Cookie`.
  const isAllowed = new Request(APP, { headers: [[header, "1"]] }).headers.has(header);
  if (!isAllowed || value === null || /^$|^\s|\s$|\p{Cc}/u.test(text))
    throw cannotSay(`the header ${header}`, name, value);
  return byteString(text);
}

/**
 * @param {Operation} operation
 * @param {string} name
 * @param {unknown} value
 * @returns {string[][]}
 */
function queryPairs(operation, name, value) {
  if (value === undefined) return [];
  if (value === null && operation.has_null_key) return [["null", name]];
  if (!operation.lists?.includes(name)) return [[name, fieldText(operation, name, value)]];
  // As a list's only item, `[]` stands for the empty list.
  const texts = [value].flat().map((item) => fieldText(operation, name, item));
  if (value === null || texts.join() === "[]") throw cannotSay("the query string", name, value);
  return (texts.length ? texts : ["[]"]).map((text) => [name, text]);
}

/**
 * @param {Operation} operation
 * @param {Response} response
 * @param {CallOptions} options
 * @returns {Promise<Reply>}
 */
async function routeOutput(operation, response, { onItems }) {
  const status = statusOf(response);
  if (operation.returns === "file" && !operation.is_job) {
    const name = decodeURIComponent(response.headers.get("Content-Disposition")?.split("UTF-8''")[1] ?? "");
    return {
      status,
      value: new File([await response.blob()], name, { type: response.headers.get("Content-Type") ?? "" }),
    };
  }
  if (mediaTypeOf(response) === "text/event-stream") {
    onItems?.([]);
    for await (const events of eventsOf(response)) {
      onItems?.(events.filter(({ name }) => !name).map(({ data }) => data));
      const last = events.find(({ name }) => name);
      if (last) return last.name === "error" ? failedWith("The stream failed", parseJson(last.data)) : { status };
    }
    throw new NoReply("The stream broke off before its end.");
  }
  const text = await response.text();
  if (text && mediaTypeOf(response) !== "application/json") throw notFromApp(response);
  const value = text ? parseJson(text) : undefined;
  return { status, value, job: operation.is_job ? value.id : undefined };
}
