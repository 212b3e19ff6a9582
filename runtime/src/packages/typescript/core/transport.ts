// Sends calls to one server.

import { ApiError, fromNetwork, fromResponse, parseResponse, unexpected } from "./errors.ts";
import { itemsOf } from "./events.ts";
import { Download, piecesOf } from "./files.ts";
import { JobHandle, type JobJson } from "./job.ts";
import { randomWord } from "./json.ts";
import type { CallOptions, Operation, Outgoing } from "./operation.ts";
import { MAX_PAUSE, mayRetry, pauseAfter, sleep } from "./retry.ts";
import { toRoute } from "./route.ts";
import { asRouteResponse, toTool } from "./tool.ts";

export interface ClientOptions {
  /** A bearer token. */
  token?: string | undefined;
  /** How often a call that is safe to repeat is tried again. The default is 3. */
  retries?: number | undefined;
  /** Replaces the global `fetch`, for example to add a header or to use a proxy. */
  fetch?: typeof fetch | undefined;
}

type JobOperations = Partial<Record<"get" | "answer" | "cancel", Operation>>;

/** The body is text if it has been read. */
type Received = { headers: Headers; body: string | ReadableStream<Uint8Array> };

export class Transport {
  readonly #url: string;
  readonly #options: ClientOptions;
  readonly #headers: Map<string, string>;
  readonly #jobs: JobOperations;

  constructor(url: string | URL, options: ClientOptions, app: string, jobs: JobOperations) {
    this.#url = new URL(url).href.replace(/\/+$/, "");
    this.#options = options;
    this.#jobs = jobs;
    this.#headers = new Map([["Onefold-App", app]]);
    const token = options.token?.trim();
    if (token && /[^ -~]/.test(token)) throw new RangeError("the token must be one line of ASCII text");
    if (token) this.#headers.set("Authorization", `Bearer ${token}`);
  }

  async call<T>(operation: Operation, input: object, options: CallOptions = {}): Promise<T> {
    const { body } = await this.#send(operation, input, options);
    return parseResponse(typeof body === "string" ? body : await new Response(body).text()) as T;
  }

  /** The items of all pages. */
  async *pages<T>(operation: Operation, input: object, options?: CallOptions): AsyncGenerator<T> {
    let cursor: unknown;
    do {
      const page = await this.call<{ items: T[]; next_cursor?: unknown }>(operation, { ...input, cursor }, options);
      yield* page.items;
      cursor = page.next_cursor ?? undefined;
    } while (cursor !== undefined);
  }

  async *stream<T>(operation: Operation, input: object, options: CallOptions = {}): AsyncGenerator<T> {
    const pieces = read(await this.#send(operation, input, options), operation);
    yield* itemsOf(pieces, operation.isCommand) as AsyncGenerator<T>;
  }

  async download(operation: Operation, input: object, options: CallOptions = {}): Promise<Download> {
    const received = await this.#send(operation, input, options);
    return new Download(received.headers, read(received, operation));
  }

  async start<T>(operation: Operation, input: object, options?: CallOptions): Promise<JobHandle<T>> {
    const job = await this.call<Partial<JobJson> | null>(operation, input, options);
    if (typeof job?.id !== "string") throw unexpected("it is not a job");
    return new JobHandle(job.id, (name, fields, signal) => {
      const found = this.#jobs[name];
      if (!found) throw new Error(`the app has replaced the built-in \`jobs.${name}\``);
      return this.call(found, fields, { signal });
    });
  }

  async #send(operation: Operation, input: object, options: CallOptions): Promise<Received> {
    const { retries = 3 } = this.#options;
    const idempotencyKey = options.idempotencyKey ?? (operation.takesKey ? randomWord() : undefined);
    const request = await written(operation, input, { ...options, idempotencyKey });
    for (const [name, value] of this.#headers) request.headers.set(name, value);
    for (let failures = 1; ; failures++) {
      let response: Response | undefined;
      try {
        response = await this.#fetch(request, options.signal);
        return await checked(response, operation, request);
      } catch (thrown) {
        const error = fromNetwork(thrown, operation.isCommand);
        const pause = pauseAfter(failures, response?.headers.get("retry-after") ?? "");
        const isSafe = error instanceof ApiError && mayRetry(error, operation, request);
        if (!isSafe || failures > retries || pause > MAX_PAUSE) throw error;
        await sleep(pause, options.signal);
      }
    }
  }

  #fetch({ method, target, headers, body }: Outgoing, signal: AbortSignal | undefined): Promise<Response> {
    // In any other mode, Node keeps a copy of the whole upload, in case it must follow a redirect.
    const mode = typeof body === "object" ? { redirect: "error", window: null, duplex: "half" } : { redirect: "manual" };
    return (this.#options.fetch ?? fetch)(this.#url + target, { method, headers, body, signal, ...mode } as RequestInit);
  }
}

async function written(operation: Operation, input: object, options: CallOptions): Promise<Outgoing> {
  const isGiven = ([field, value]: [string, unknown]): boolean =>
    value !== undefined && !(value === null && operation.optional?.includes(field));
  const fields = Object.entries(input).filter(isGiven);
  try {
    if (operation.method) return await toRoute(operation, fields, options);
  } catch (error) {
    if (!(error instanceof ApiError && operation.tool)) throw error;
  }
  return toTool(operation, fields, options);
}

/** Throws the error of a response. A stream and a file are left for the caller to read. */
async function checked(response: Response, operation: Operation, request: Outgoing): Promise<Received> {
  if (request.isForTool && response.headers.get("content-type") === "application/json") {
    response = asRouteResponse(operation, await response.text());
  }
  if (!response.ok) throw fromResponse(response, await response.text());
  const streams = (operation.returns === "items" || operation.returns === "file") && !operation.isJob;
  return { headers: response.headers, body: (streams && response.body) || (await response.text()) };
}

async function* read({ body }: Received, operation: Operation): AsyncGenerator<Uint8Array> {
  try {
    yield* piecesOf(typeof body === "string" ? new Blob([body]) : body);
  } catch (error) {
    throw fromNetwork(error, operation.isCommand);
  }
}
