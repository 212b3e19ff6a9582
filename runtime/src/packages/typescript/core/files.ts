// Files that are sent and received while they are read.

import { randomWord } from "./json.ts";

type Content = Blob | Uint8Array | ReadableStream<Uint8Array> | AsyncIterable<Uint8Array>;

/**
 * A file to send. A `File` brings its own name and media type.
 *
 * In Node, `createReadStream(path)` reads a file from the disk while it is sent. Browsers can send only a `Blob` or
 * bytes.
 */
export type Upload = Content | { content: Content; name?: string | undefined; mediaType?: string | undefined };

/** A file that arrives while it is read. Read it to its end, or cancel its `body`. */
export class Download {
  /** The name that the server suggests. It is the server's text, so do not use it as a path. */
  readonly name: string | undefined;
  readonly mediaType: string;
  /** Its size in bytes, if that is known. */
  readonly size: number | undefined;
  /** In Node, `writeFile(path, download.body)` saves it. */
  readonly body: ReadableStream<Uint8Array>;

  constructor(headers: Headers, pieces: AsyncGenerator<Uint8Array>) {
    const name = headers.get("content-disposition")?.split("UTF-8''")[1];
    const size = headers.has("content-encoding") ? null : headers.get("content-length");
    this.name = name === undefined ? undefined : decodeURIComponent(name);
    this.mediaType = headers.get("content-type") ?? "application/octet-stream";
    this.size = size === null ? undefined : Number(size);
    this.body = streamOf(pieces);
  }

  /** Reads all of it into memory. */
  bytes(): Promise<Uint8Array> {
    return bytesOf(this.body);
  }

  /** Reads all of it into memory, as UTF-8. */
  async text(): Promise<string> {
    return new TextDecoder().decode(await this.bytes());
  }
}

/** The media type and the body of a `multipart/form-data` request. `FormData` cannot hold a stream. */
export function form(files: [string, Upload][]): [string, Blob | ReadableStream<Uint8Array>] {
  const boundary = randomWord();
  const onOneLine = (text: string): string => text.replace(/\p{Cc}/gu, "_");
  const escaped = (text: string): string => onOneLine(text).replaceAll('"', "%22");
  const parts = files.flatMap(([field, file]) => {
    const { content, name, mediaType } = described(file);
    const parameters = `name="${escaped(field)}"${name ? `; filename="${escaped(name)}"` : ""}`;
    const head = `Content-Disposition: form-data; ${parameters}\r\nContent-Type: ${onOneLine(mediaType)}`;
    return [new Blob([`--${boundary}\r\n${head}\r\n\r\n`]), content, new Blob(["\r\n"])];
  });
  parts.push(new Blob([`--${boundary}--\r\n`]));
  const canRepeat = parts.every((part) => part instanceof Blob || part instanceof Uint8Array);
  const body = canRepeat ? new Blob(parts as BlobPart[]) : streamOf(piecesOf(...parts));
  return [`multipart/form-data; boundary=${boundary}`, body];
}

/** Replaces each file in a value with the form that it has inside JSON. */
export async function withInlineFiles(value: unknown): Promise<unknown> {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return Promise.all(value.map(withInlineFiles));
  if (isContent(value) || ("content" in value && isContent(value.content))) {
    const { content, name, mediaType } = described(value as Upload);
    return { media_type: mediaType, name, data: toBase64(await bytesOf(content)) };
  }
  if ("toJSON" in value) return value;
  const members = Object.entries(value).map(async ([key, member]) => [key, await withInlineFiles(member)]);
  return Object.fromEntries(await Promise.all(members));
}

export function toBase64(bytes: Uint8Array): string {
  return btoa(byteString(bytes));
}

/** One character for each byte, as `btoa` and `Headers` take it. */
export function byteString(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => String.fromCharCode(byte)).join("");
}

export async function* piecesOf(...contents: Content[]): AsyncGenerator<Uint8Array> {
  for (const content of contents) {
    if (content instanceof Uint8Array) yield content;
    else if (content instanceof Blob) yield* piecesOf(content.stream());
    else if (content instanceof ReadableStream) yield* readAll(content.getReader());
    else yield* content;
  }
}

/** Not every browser can iterate over a stream. */
async function* readAll(reader: ReadableStreamDefaultReader<Uint8Array>): AsyncGenerator<Uint8Array> {
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } finally {
    await reader.cancel().catch(() => undefined);
  }
}

function streamOf(pieces: AsyncGenerator<Uint8Array>): ReadableStream<Uint8Array> {
  return new ReadableStream({
    async pull(controller): Promise<void> {
      const next = await pieces.next();
      if (next.done) controller.close();
      else controller.enqueue(next.value);
    },
    async cancel(): Promise<void> {
      await pieces.return(undefined);
    },
  });
}

async function bytesOf(content: Content): Promise<Uint8Array> {
  const pieces: Uint8Array[] = [];
  for await (const piece of piecesOf(content)) pieces.push(piece);
  return new Uint8Array(await new Blob(pieces as BlobPart[]).arrayBuffer());
}

function isContent(value: unknown): value is Content {
  const isStream = value instanceof ReadableStream || Symbol.asyncIterator in Object(value);
  return isStream || value instanceof Blob || value instanceof Uint8Array;
}

function described(file: Upload): { content: Content; name: string | undefined; mediaType: string } {
  const { content, name, mediaType } = isContent(file) ? { content: file, name: undefined, mediaType: "" } : file;
  if (!isContent(content)) throw new TypeError("a file is a `Blob`, bytes or a stream");
  return {
    content,
    name: name ?? (content instanceof File ? content.name : undefined),
    mediaType: mediaType || (content instanceof Blob && content.type) || "application/octet-stream",
  };
}
