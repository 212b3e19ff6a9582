// Converts between a browser's files and the form that a file has inside JSON.

/** A larger file would not fit in a request's JSON, and might not fit in memory. */
const MAX_INLINE_BYTES = 64 << 20;

/**
 * One character for each byte of the text, as `btoa` and `Headers` take it.
 * @param {string} text
 */
const byteString = (text) => Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join("");

/**
 * @param {string} bytes One character for each byte.
 * @param {string} type
 */
const fileOfBytes = (bytes, type, name = "") =>
  new File([Uint8Array.from(bytes, (c) => c.charCodeAt(0))], name, { type });

/**
 * The file that a value is: a chosen one, `{media_type, data}` or a `data:` URI.
 * @param {unknown} value
 */
function asFile(value) {
  if (value instanceof File) return value;
  try {
    if (isObject(value) && typeof value.media_type === "string" && typeof value.data === "string") {
      return fileOfBytes(atob(value.data), value.media_type, value.name ?? "");
    }
    const [, type, base64, data] = /^data:([^,]*?)(;base64)?,(.*)$/s.exec(typeof value === "string" ? value : "") ?? [];
    if (data === undefined) return undefined;
    const bytes = byteString(data).replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(parseInt(hex, 16)));
    const [, before = type, name = "", after = ""] = /^(.*);name=([^;]*)(.*)$/.exec(type) ?? [];
    return fileOfBytes(base64 ? atob(bytes) : bytes, before + after || "text/plain", decodeURIComponent(name));
  } catch {
    return undefined;
  }
}

/**
 * @param {Blob} blob
 * @returns {Promise<string>}
 */
function dataUrl(blob) {
  const reader = new FileReader();
  return new Promise((resolve, reject) => {
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}

/**
 * Replaces each chosen file in an input with its JSON.
 * @param {unknown} value
 * @returns {Promise<any>}
 */
async function withInlineFiles(value, path = "") {
  if (value instanceof File) {
    if (value.size > MAX_INLINE_BYTES) throw new FieldProblem(path, "This file is too large to go inside JSON.");
    const url = await dataUrl(value).catch((cause) => {
      throw new FieldProblem(path, `This file cannot be read: ${messageOf(cause)}`);
    });
    return {
      media_type: value.type || "application/octet-stream",
      name: value.name,
      data: url.split(";base64,")[1] ?? "",
    };
  }
  if (Array.isArray(value)) return Promise.all(value.map((item, at) => withInlineFiles(item, pathTo(path, at))));
  if (!isObject(value)) return value;
  const members = Object.entries(value).map(async ([key, member]) => [
    key,
    await withInlineFiles(member, pathTo(path, key)),
  ]);
  return Object.fromEntries(await Promise.all(members));
}
