// What the client knows about one capability, and about one call.

/** What one call may have apart from its input. */
export interface CallOptions {
  /** Answers to the questions that the call will ask, by key. `null` declines one. */
  answers?: Record<string, unknown> | undefined;
  /** For a call that takes a key. Without this, each call gets a random one for its own retries. */
  idempotencyKey?: string | undefined;
  /** Aborts the call. `AbortSignal.timeout` gives it a deadline. */
  signal?: AbortSignal | undefined;
}

export interface Operation {
  returns: "object" | "value" | "content" | "items" | "file";
  isJob?: boolean;
  isCommand?: boolean;
  isIdempotent?: boolean;
  takesKey?: boolean;
  /** The fields for which null is the same as leaving them out. */
  optional?: string[];

  method?: string;
  path?: string;
  /** If not, the fields are in the query string, and any files are the body. */
  takesJson?: boolean;
  /** Each field that goes in a header, and that header. */
  headers?: [string, string][];
  files?: string[];
  /** The fields whose key is repeated for each item. */
  lists?: string[];
  /** The fields whose strings keep their quotes, because they can be of other types too. */
  quoted?: string[];
  hasNullKey?: boolean;

  tool?: string;
  /** Each header that repeats an argument of the tool, followed by the path of that argument. */
  mirrored?: [string, ...string[]][];
}

export interface Outgoing {
  method: string;
  target: string;
  headers: Headers;
  body?: string | Blob | ReadableStream<Uint8Array>;
  isForTool?: boolean;
}
