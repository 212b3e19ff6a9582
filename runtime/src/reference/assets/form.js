// @ts-check
// Runs the form on a served page. Values stay as JSON text, because a JavaScript number would round a large integer.
"use strict";

/** @typedef {HTMLTextAreaElement | HTMLSelectElement} Control */

/** @param {HTMLFormElement} form */
const controlsOf = (form) => /** @type {Control[]} */ ([...form.querySelectorAll("[data-place]")]);

/** @param {string} text */
function isJson(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/**
 * Returns the reason why a control's text cannot be sent, or "". The server validates everything else.
 * @param {Control} control
 */
function objection({ value, dataset }) {
  if (value === "") return "";
  if (dataset.reads === "json" && !isJson(value)) return "This must be a number, true, false, or other JSON.";
  if (dataset.reads === "object" && !(isJson(value) && value.trim().startsWith("{"))) return "This must be a JSON object.";
  if (dataset.place === "path" && /^\.\.?$/.test(value)) return "A browser cannot put this in a path.";
  if (dataset.place === "header" && /[\0\r\n]/.test(value)) return "A header cannot hold a line break.";
  return "";
}

/**
 * Builds the request from a form's controls.
 * @param {HTMLFormElement} form
 * @returns {[string, RequestInit]}
 */
function requestOf(form) {
  let { method = "POST", path = "/mcp", tool } = form.dataset;
  const hasBody = !["GET", "DELETE"].includes(method);
  const [query, headers] = [new URLSearchParams(), new Headers(credentials())];
  /** @type {string[]} */
  const members = [];
  let answers = "";
  for (const { value, dataset } of controlsOf(form)) {
    const { field = "", place, reads } = dataset;
    if (value === "" && !("always" in dataset)) continue;
    if (place === "path") {
      const segment = encodeURIComponent(value);
      path = path.replace(`{${field}}`, segment).replace(`{*${field}}`, segment);
    } else if (place === "query") {
      for (const item of reads === "lines" ? value.split("\n").filter(Boolean) : [value]) query.append(field, item);
    } else if (place === "header") {
      // A header's value is bytes, which `Headers` takes as one character each.
      const bytes = String.fromCharCode(...new TextEncoder().encode(value));
      const escape = (/** @type {string} */ c) => `%${c.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`;
      headers.set(dataset.header ?? "", reads === "tag" ? `"${bytes.replace(/[^!#$&-~]/g, escape)}"` : bytes);
    } else if (place === "body") {
      const json = reads !== "text" && isJson(value) ? value : JSON.stringify(value);
      members.push(`${JSON.stringify(field)}:${json}`);
    } else if (place === "answers") {
      const unit = (/** @type {string} */ c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`;
      answers = value.replace(/[\n\t]/g, " ").replace(/[^ -~]/g, unit);
    } else if (hasBody) {
      members.push(value.trim().slice(1, -1).trim());
    } else {
      for (const [key, item] of Object.entries(JSON.parse(value, keepDigits))) {
        query.append(key, typeof item === "string" ? item : JSON.stringify(item));
      }
    }
  }
  let body = hasBody ? `{${members.filter(Boolean).join(",")}}` : null;
  if (hasBody) headers.set("Content-Type", "application/json");
  if (tool) {
    const meta = answers && `,"_meta":{"dev.onefold/answers":${answers}}`;
    body = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"${tool}","arguments":${body}${meta}}}`;
    headers.set("Accept", "application/json, text/event-stream");
    headers.set("MCP-Protocol-Version", "2025-11-25");
  } else if (answers) {
    headers.set("Onefold-Answers", answers);
  }
  return [APP + path + (query.size ? `?${query}` : ""), { method, headers, body }];
}

/**
 * A reviver that lets `JSON.stringify` write each number as it was read.
 * @param {string} _key
 * @param {unknown} value
 * @param {{ source?: string }} [context]
 */
function keepDigits(_key, value, context) {
  return typeof value === "number" && context?.source ? Reflect.get(JSON, "rawJSON")(context.source) : value;
}

/**
 * JSON text, indented and coloured as the examples are.
 * @param {string} json
 */
function listing(json) {
  const text = isJson(json) ? JSON.stringify(JSON.parse(json, keepDigits), null, 2) : json;
  const code = make("code", {});
  // Colouring a very long answer would take longer than reading it.
  const pieces = text.length > 200_000 ? [text] : text.split(/("(?:[^"\\]|\\.)*"|true|false|null|-?\d[\d.eE+-]*)/);
  pieces.forEach((piece, at) => {
    const className = !piece.startsWith('"') ? "n" : pieces[at + 1]?.startsWith(":") ? "k" : "s";
    code.append(at % 2 ? make("span", { className }, piece) : piece);
  });
  const holder = make("div", { className: "copyable" }, make("pre", { tabIndex: 0 }, code));
  addCopyButton(holder);
  return holder;
}

/**
 * Converts a response to its status text, whether it failed, and its content.
 * @param {Response} response
 * @param {boolean} isTool
 * @returns {Promise<[string, boolean, Node[]]>}
 */
async function answerOf(response, isTool) {
  const status = `${response.status} ${response.statusText}`.trim();
  if (isTool && response.ok) {
    // An event stream's last message is the result, after any progress.
    const text = await response.text();
    const last = text.split("\n").findLast((line) => line.startsWith("data:"));
    const { result, error } = JSON.parse(last?.slice("data:".length) ?? text, keepDigits);
    if (error) return ["JSON-RPC error", true, [listing(JSON.stringify(error))]];
    if (result.isError) return ["Tool error", true, [listing(result.content[0]?.text ?? "")]];
    return ["Tool result", false, [listing(JSON.stringify(result.structuredContent ?? result.content))]];
  }
  const [type, body] = [response.headers.get("Content-Type") ?? "", await response.blob()];
  if (body.size === 0) return [status, !response.ok, []];
  if (/^text\/|json/.test(type)) return [status, !response.ok, [listing(await body.text())]];
  // Use a binary media type, so that the file cannot be opened as a page of this origin.
  const href = URL.createObjectURL(new Blob([body], { type: "application/octet-stream" }));
  const download = /filename="([^"]+)"/.exec(response.headers.get("Content-Disposition") ?? "")?.[1] ?? "output";
  const link = make("a", { href, download }, `Save ${download} (${type}, ${body.size} bytes)`);
  const picture = /^image\/(png|jpeg|gif|webp|avif)/.test(type) ? [make("img", { src: href, alt: "" })] : [];
  return [status, !response.ok, [make("p", { className: "file" }, ...picture, link)]];
}

/** @param {HTMLFormElement} form */
async function send(form) {
  const [button, panel] = [one(".actions button", HTMLButtonElement, form), one(".answer", HTMLElement, form)];
  const began = performance.now();
  button.ariaDisabled = panel.ariaBusy = "true";
  const [status, failed, content] = await fetch(...requestOf(form))
    .then((response) => answerOf(response, "tool" in form.dataset))
    .catch((cause) => /** @type {[string, boolean, Node[]]} */ ([`No answer: ${cause.message}`, true, []]));
  const took = make("span", {}, `${Math.round(performance.now() - began)} ms`);
  const headline = make("p", { className: "status" }, make("b", { className: failed ? "fails" : "ok" }, status), took);
  panel.replaceChildren(headline, ...content);
  button.ariaDisabled = panel.ariaBusy = "false";
  if (failed && panel.textContent?.includes('"input_required"')) one(".answers", HTMLElement, form).hidden = false;
  panel.scrollIntoView({ block: "nearest" });
}

// The listeners are on the document, because entering a token replaces the page's content.

/** @param {Event} event */
function formOf({ target }) {
  const form = target instanceof Element ? target.closest("form.call") : null;
  return form instanceof HTMLFormElement ? form : null;
}

/** @param {HTMLFormElement} form */
function edited(form) {
  for (const control of controlsOf(form)) control.setCustomValidity(objection(control));
  one(".confirm", HTMLElement, form).hidden = true;
}

document.addEventListener("input", (event) => {
  const form = formOf(event);
  if (form) edited(form);
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing || !(event.target instanceof HTMLTextAreaElement)) return;
  const { value, dataset } = event.target;
  const wantsLines = event.shiftKey || dataset.reads === "lines" || /^\s*[[{]|\n/.test(value);
  if (wantsLines && !event.ctrlKey && !event.metaKey) return;
  event.preventDefault();
  formOf(event)?.requestSubmit();
});

document.addEventListener("submit", (event) => {
  const form = formOf(event);
  if (!form) return;
  event.preventDefault();
  if (one(".answer", HTMLElement, form).ariaBusy === "true") return;
  if (!("command" in form.dataset)) return void send(form);
  one(".confirm", HTMLElement, form).hidden = false;
  one("[value=cancel]", HTMLButtonElement, form).focus();
});

document.addEventListener("click", (event) => {
  const [form, button] = [formOf(event), event.target];
  if (!form || !(button instanceof HTMLButtonElement)) return;
  if (button.dataset.preset) {
    const values = JSON.parse(button.dataset.preset);
    for (const control of controlsOf(form)) {
      const { field, place = "" } = control.dataset;
      control.value = values[field === undefined ? place : `field ${field}`] ?? "";
    }
    one(".answers", HTMLElement, form).hidden = !values.answers;
    edited(form);
  } else if (button.closest(".confirm")) {
    edited(form);
    one(".actions button", HTMLButtonElement, form).focus();
    if (button.value === "run") send(form);
  }
});
