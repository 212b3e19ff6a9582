// The one error that a call throws.

import { parse } from "./json.ts";

const CODE_OF_STATUS = new Map([
  [401, "unauthenticated"],
  [403, "forbidden"],
  [413, "too_large"],
  [429, "rate_limited"],
]);

/** How Node says that no connection was made. A browser does not say. */
const NEVER_CONNECTED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|UND_ERR_CONNECT_TIMEOUT)$|CERT|SIGNATURE/;

/** A problem document, or the error of a job or a tool. */
export interface ErrorJson {
  code: string;
  message?: string | undefined;
  detail?: string;
  reason?: string;
  data?: unknown;
  status?: number;
}

/** A call has failed. */
export class ApiError extends Error {
  override readonly name = "ApiError";
  /** The kind of failure, such as `not_found`. It is `unavailable` if the server could not be reached. */
  readonly code: string;
  /** A stable word for the failure, if it has one. */
  readonly reason: string | undefined;
  /** Details for programs, if it has any. */
  readonly data: unknown;
  /** The HTTP status, if there was one. */
  readonly status: number | undefined;

  constructor(error: ErrorJson, cause?: unknown) {
    super(error.detail ?? error.message, cause === undefined ? {} : { cause });
    this.code = error.code;
    this.reason = error.reason;
    this.data = error.data;
    this.status = error.status;
  }
}

/** Reads a failed response, which may be from a proxy or from another program. */
export function fromResponse({ status, headers, url }: Response, body: string): ApiError {
  if (headers.get("content-type") === "application/problem+json") {
    const problem = parseResponse(body) as Partial<ErrorJson> | null;
    if (problem?.reason === "no_route") {
      // `not_found` would be taken for an answer about the input.
      const message = "the server does not have this capability; it is another version, or the URL's path is wrong";
      return new ApiError({ code: "unavailable", message, reason: "no_capability", status });
    }
    if (problem?.code) return new ApiError({ ...problem, code: problem.code });
  }
  const location = headers.get("location");
  const redirect = location ? `; it redirects to ${location}, and a redirect is never followed` : "";
  return new ApiError({
    code: CODE_OF_STATUS.get(status) ?? "unavailable",
    message: `${url} answered ${status}, which is not from the app${redirect}`,
    reason: location ? "redirected" : status >= 500 ? "bad_gateway" : "unexpected_response",
    status,
  });
}

/** Turns a failure of the network into an `ApiError`. An abort is left as it is. */
export function fromNetwork(error: unknown, isCommand: boolean | undefined): unknown {
  if (!(error instanceof TypeError)) return error;
  const { code = "", message } = (error.cause ?? error) as { code?: string; message?: string };
  if (!NEVER_CONNECTED.test(code)) return connectionLost(message ?? code, isCommand, error);
  const refusal = `cannot connect to the server: ${message || code}`;
  return new ApiError({ code: "unavailable", message: refusal, reason: "unreachable" }, error);
}

export function connectionLost(why: string, isCommand: boolean | undefined, cause?: unknown): ApiError {
  const message = `the connection to the server broke: ${why}${isCommand ? "; it is a command, so it may have run" : ""}`;
  return new ApiError({ code: "unavailable", message, reason: "connection_lost" }, cause);
}

export function unexpected(text: string, cause?: unknown): ApiError {
  const message = `the server's answer is not what this client expects: ${text.slice(0, 500)}`;
  return new ApiError({ code: "internal", message, reason: "unexpected_response" }, cause);
}

export function parseResponse(text: string): unknown {
  try {
    return parse(text || "null");
  } catch (cause) {
    throw unexpected(text, cause);
  }
}
