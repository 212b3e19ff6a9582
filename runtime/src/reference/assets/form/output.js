// Shows an output: its JSON, and a preview and a link for each file in it.

/** Colouring or previewing more text than this would take longer than reading it. */
const MAX_SHOWN_TEXT = 200_000;
const MAX_PREVIEW_BYTES = 16 << 20;

/**
 * Colours JSON as the examples are coloured.
 * @param {string} json
 */
function coloured(json) {
  if (json.length > MAX_SHOWN_TEXT) return make("code", {}, json);
  const code = make("code", {});
  json.split(/("(?:[^"\\]|\\.)*"|true|false|null|-?\d[\d.eE+-]*)/).forEach((piece, at, pieces) => {
    const className = !piece.startsWith('"') ? "n" : pieces[at + 1].startsWith(":") ? "k" : "s";
    code.append(at % 2 ? make("span", { className }, piece) : piece);
  });
  return code;
}

/** @param {HTMLElement} code */
function listing(code) {
  const holder = make("div", { className: "copyable" }, make("pre", { tabIndex: 0 }, code));
  addCopyButton(holder);
  return holder;
}

/**
 * @param {unknown} value
 * @param {AbortSignal} replaced Says when the output leaves the page, so that its files can be freed.
 * @returns {HTMLElement[]}
 */
function outputOf(value, replaced) {
  if (value === undefined) return [];
  if (value instanceof File) return [fileView(value, replaced)];
  if (typeof value === "string" && value.includes("\n")) return [listing(make("code", {}, value))];
  /** @type {HTMLElement[]} */
  const views = [];
  /** @type {(key: string, part: unknown) => unknown} */
  const withoutBytes = (_, part) => {
    const file = isObject(part) && asFile(part);
    if (!file) return part;
    views.push(fileView(file, replaced));
    return { ...part, data: `(${sizeOf(file)})` };
  };
  const json = JSON.stringify(value, withoutBytes, 2);
  const isOnlyFile = isObject(value) && asFile(value);
  return isOnlyFile ? views : [listing(coloured(json)), ...views];
}

/** @param {Blob} file */
const sizeOf = ({ size }) => `${size.toLocaleString("en")} ${size === 1 ? "byte" : "bytes"}`;

/**
 * @param {File} file
 * @param {AbortSignal} replaced
 */
function fileView(file, replaced) {
  // With its own media type, the file could be opened as a page of this origin.
  const href = URL.createObjectURL(new Blob([file], { type: "application/octet-stream" }));
  replaced.addEventListener("abort", () => URL.revokeObjectURL(href));
  const download = file.name || "output";
  const link = make("a", { href, download }, `Save ${download} (${file.type}, ${sizeOf(file)})`);
  const view = make("div", { className: "file" }, link);
  previewOf(file).then((preview) => preview && view.append(preview));
  return view;
}

/**
 * A `data:` URL has an origin of its own, so a script in an SVG image cannot reach this one.
 * @param {File} file
 */
async function previewOf(file) {
  const [kind] = file.type.split("/");
  if (["image", "audio", "video"].includes(kind) && file.size <= MAX_PREVIEW_BYTES) {
    const media =
      kind === "image"
        ? make("img", { alt: "A preview of the file" })
        : make(kind === "audio" ? "audio" : "video", { controls: true });
    return Object.assign(media, { src: await dataUrl(file), onerror: () => media.remove() });
  }
  if (!/^text\/|json|xml|yaml/.test(file.type)) return undefined;
  const text = await file.slice(0, MAX_SHOWN_TEXT).text();
  return make("pre", { tabIndex: 0 }, make("code", {}, file.size > MAX_SHOWN_TEXT ? `${text}…` : text));
}
