// The part of the client that is the same for every app.

export { ApiError } from "./errors.ts";
export { Download, type Upload } from "./files.ts";
export { JobHandle, type Progress, type WaitOptions } from "./job.ts";
export type { Int64 } from "./json.ts";
export type { CallOptions, Operation } from "./operation.ts";
export { type ClientOptions, Transport } from "./transport.ts";
