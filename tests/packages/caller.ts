// Makes the call that each line of stdin describes, and prints its answer in the form that callers.py gives.

import { createInterface } from "node:readline";

interface Request {
  url: string;
  app: string;
  id: string;
  input: object;
  files: Record<string, { name?: string; media_type: string; data: string }>;
  answers: object;
  take: number | null;
  token: string | null;
}

async function answer({ url, app, id, input, files, answers, take, token }: Request): Promise<object> {
  const { ApiError, Client, Download, JobHandle } = await import(`${app}-client`);
  const path = id.replace(/_+(.)/g, (_, letter: string) => letter.toUpperCase()).split(".");
  const group = path.slice(0, -1).reduce((parent, name) => parent[name], new Client(url, { token: token ?? undefined }));
  const method = group[path.at(-1) ?? ""];
  const uploads = Object.entries(files).map(([field, { name, media_type, data }]) => [
    field,
    { content: Buffer.from(data, "base64"), name, mediaType: media_type },
  ]);
  const takesInput = /^\w+\(input/.test(method.toString());
  const options = Object.keys(answers).length > 0 ? { answers } : {};
  try {
    const result = await method.apply(group, [...(takesInput ? [{ ...input, ...Object.fromEntries(uploads) }] : []), options]);
    if (result instanceof Download) return { file: Buffer.from(await result.bytes()).toString("base64") };
    if (result instanceof JobHandle) return { output: await result.wait() };
    if (!result?.[Symbol.asyncIterator]) return { output: result };
    const items = [];
    for await (const item of result) if (items.push(item) === take) break;
    return { output: items };
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    const { code, reason = null, message, data = null } = error as Record<string, unknown>;
    return { error: { code, reason, message, data } };
  }
}

// Node's own support for exact numbers, so that this test does not depend on the client's.
const { rawJSON } = JSON as unknown as { rawJSON: (text: string) => unknown };
const read = (_: string, value: unknown, context?: { source?: string }) =>
  /^-?\d{16,}$/.test(context?.source ?? "") ? BigInt(context?.source ?? "") : value;
const write = (_: string, value: unknown) => (typeof value === "bigint" ? rawJSON(String(value)) : value);

for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(await answer(JSON.parse(line, read)), write));
}
