// What a call is, and what can come of it, on any surface.

/**
 * How a capability is called. It has a route, a tool, a resource, a prompt or a command.
 * @typedef {object} Operation
 * @property {"object" | "value" | "content" | "items" | "file"} returns
 * @property {boolean} [is_command]
 * @property {boolean} [is_job]
 * @property {string[]} [optional] The fields for which null is the same as leaving them out.
 * @property {string} [method]
 * @property {string} [path]
 * @property {boolean} [takes_json] If not, the fields are in the query string, and any files are the body.
 * @property {[string, string][]} [headers] Each field that goes in a header, and that header.
 * @property {string[]} [files]
 * @property {string[]} [lists] The fields whose key is repeated for each item.
 * @property {string[]} [quoted] The fields whose strings keep their quotes, because they can be of other types too.
 * @property {boolean} [has_null_key]
 * @property {string | null} [tool]
 * @property {string[][]} [mirrored] Each header that repeats an argument of the tool, then the path of that argument.
 * @property {string} [resource]
 * @property {string} [prompt]
 * @property {string} [command] The command line, up to the input.
 *
 * @typedef {object} CallOptions
 * @property {AbortSignal} signal
 * @property {JsonObject} [answers]
 * @property {string} [key] An idempotency key.
 * @property {(items: string[]) => void} [onItems] Gets a stream's items as JSON text. It first gets none.
 * @property {(progress: Progress) => void} [onProgress]
 *
 * @typedef {{ done: unknown, total?: unknown, message?: string }} Progress
 * @typedef {{ code: string, message: string, data?: any }} Failure
 *
 * The app's answer to a call.
 * @typedef {object} Reply
 * @property {string} status
 * @property {unknown} [value] The output, which may be a `File`, or the error as it was sent.
 * @property {Failure} [failure]
 * @property {string} [job] The id of the job that the call has become.
 * @property {string[]} [headers]
 */

/** The input cannot be sent. */
class FieldProblem extends Error {
  /**
   * @param {string} path
   * @param {string} message
   */
  constructor(path, message) {
    super(message);
    this.path = path;
  }
}

/** The app's answer did not arrive, so it is not known whether the call ran. */
class NoReply extends Error {}

/** @param {Response} response */
const statusOf = (response) => `${response.status} ${response.statusText}`.trim();

/** @param {Response} response */
const mediaTypeOf = (response) => response.headers.get("Content-Type")?.split(";")[0] ?? "";

/**
 * @param {string} status
 * @param {JsonObject} error A problem document, or the error of a tool or a job.
 * @returns {Reply}
 */
function failedWith(status, error) {
  return {
    status,
    value: error,
    failure: { code: error.code, message: error.detail ?? error.message, data: error.data },
  };
}

/**
 * Reads a response that is not a success. A proxy may have sent it.
 * @param {Response} response
 */
async function refusalOf(response) {
  if (mediaTypeOf(response) !== "application/problem+json") throw notFromApp(response);
  return failedWith(statusOf(response), parseJson(await response.text()));
}

/** @param {Response} response */
function notFromApp(response) {
  const answer = response.type === "opaqueredirect" ? "a redirect" : statusOf(response);
  return new NoReply(`The answer was ${answer}, and it came from a proxy or another server, not from the app.`);
}

/**
 * Reads server-sent events, and gives those together that arrive together.
 * @param {Response} response
 */
async function* eventsOf(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let [unfinished, name] = ["", ""];
  for (let piece = await reader?.read(); piece?.value !== undefined; piece = await reader?.read()) {
    const lines = piece.value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    /** @type {{ name: string, data: string }[]} */
    const events = [];
    for (const line of lines) {
      if (!line.startsWith("data:")) name = line.startsWith("event:") ? line.slice("event:".length).trim() : "";
      else if (line.length > "data: ".length) events.push({ name, data: line.slice("data:".length) });
    }
    yield events;
  }
}
