// @ts-check
// Optional features of the pages: search, tabs, copy buttons, and a token that loads more of the reference.
"use strict";

/** @typedef {{ id: string, page: string, summary: string, words: string }} Capability */

/**
 * Creates an element. Its content is always text or other elements, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} content
 */
function make(tag, properties, ...content) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...content);
  return element;
}

/**
 * Finds an element that the page must have.
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} within
 */
function one(selector, type, within = document) {
  const found = within.querySelector(selector);
  if (!(found instanceof type)) throw new Error(`the page has no ${selector}`);
  return found;
}

// `/docs` serves the index with a `<base>`. Change the URL to `/docs/`, where links need no `<base>` and a link to a
// heading stays on the page.
const base = document.querySelector("base");
if (base) {
  history.replaceState(null, "", base.href + location.hash);
  base.remove();
}
/** The folder of the site, and on a server the app's own root above it. */
const SITE = new URL(".", location.href).href;
const APP = new URL("..", SITE).href.slice(0, -1);

// The token lasts as long as the tab, and is only sent to this server.

const tokenForm = document.querySelector("#token");
const TOKEN_KEY = `token ${SITE}`;
const token = () => (tokenForm && sessionStorage.getItem(TOKEN_KEY)) || "";

/** @returns {Record<string, string>} */
const credentials = () => (token() ? { Authorization: `Bearer ${token()}` } : {});

/**
 * Loads and shows a page using the token. Returns whether the server accepted the token.
 * @param {string} url
 */
async function load(url) {
  const message = one("#token output", HTMLOutputElement);
  const response = await fetch(url, { headers: credentials() }).catch(() => null);
  if (!response?.headers.get("Content-Type")?.startsWith("text/html")) {
    const problem = await response?.json().catch(() => null);
    message.value = problem?.detail ?? "The server did not answer.";
    return false;
  }
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (url !== location.href) history.pushState(null, "", url);
  shownPath = location.pathname;
  document.title = page.title;
  for (const part of ["nav.side", "main"]) {
    one(part, HTMLElement).replaceChildren(...one(part, HTMLElement, page).childNodes);
  }
  message.value = "";
  enhance();
  one("main", HTMLElement).focus({ preventScroll: true });
  const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  target ? target.scrollIntoView() : scrollTo(0, 0);
  return true;
}

let shownPath = location.pathname;

if (tokenForm) {
  const input = one("input", HTMLInputElement, tokenForm);
  const refresh = async () => {
    index = null;
    if (!(await load(location.href))) sessionStorage.removeItem(TOKEN_KEY);
    input.value = "";
    input.disabled = !!token();
    input.placeholder = token() ? "Token in use" : "Bearer token";
    one("button", HTMLButtonElement, tokenForm).textContent = token() ? "Forget" : "Use";
  };
  tokenForm.addEventListener("submit", (event) => {
    event.preventDefault();
    sessionStorage.setItem(TOKEN_KEY, input.value.trim().replace(/^Bearer\s+/i, ""));
    refresh();
  });
  if (token()) queueMicrotask(refresh);

  // A browser sends no token when it follows a link, so the script follows them.
  document.addEventListener("click", async (event) => {
    const link = event.target instanceof Element ? event.target.closest("a") : null;
    const isPlain = !event.ctrlKey && !event.metaKey && !event.shiftKey;
    if (!token() || !isPlain || !link?.href.startsWith(`${APP}/`) || link.pathname === location.pathname) return;
    event.preventDefault();
    if (link.pathname.endsWith(".html")) return load(link.href);
    const text = await (await fetch(link.href, { headers: credentials() })).blob();
    location.assign(URL.createObjectURL(new Blob([text], { type: "text/plain;charset=utf-8" })));
  });
  addEventListener("popstate", () => location.pathname !== shownPath && load(location.href));
}

// Search

/** @type {Promise<Capability[]> | null} */
let index = null;

/** @returns {Promise<Capability[]>} */
async function loadIndex() {
  if (token()) {
    const script = await (await fetch("search-index.js", { headers: credentials() })).text();
    return JSON.parse(script.split("\n")[1]);
  }
  await new Promise((onload) => document.head.append(make("script", { src: "search-index.js", onload })));
  return Reflect.get(window, "onefoldIndex");
}

/**
 * Returns the capabilities that match every search word. Those that match in their id come first.
 * @param {Capability[]} capabilities
 * @param {string} query
 */
function matching(capabilities, query) {
  const words = query.toLowerCase().split(/\s+/);
  const count = (/** @type {string} */ text) => words.filter((word) => text.toLowerCase().includes(word)).length;
  return capabilities
    .filter(({ id, summary, words: names }) => count(`${id} ${summary} ${names}`) === words.length)
    .sort((a, b) => count(b.id) - count(a.id) || a.id.length - b.id.length)
    .slice(0, 30);
}

const search = one("#search", HTMLFormElement);
const query = one("input", HTMLInputElement, search);
const results = one("#results", HTMLElement);

/** @param {boolean} open */
function showResults(open) {
  results.hidden = !open;
  query.ariaExpanded = String(open);
}

/** @param {Element | null | undefined} option */
function choose(option) {
  if (!option) return;
  for (const other of results.children) other.ariaSelected = String(other === option);
  query.setAttribute("aria-activedescendant", option.id);
  option.scrollIntoView({ block: "nearest" });
}

async function runSearch() {
  const found = matching(await (index ??= loadIndex()), query.value.trim());
  const options = found.map(({ id, page, summary }, at) =>
    make("a", { href: page, id: `match-${at}`, role: "option", tabIndex: -1 }, make("b", {}, id), summary),
  );
  results.replaceChildren(...(options.length ? options : [make("p", {}, "No capability matches.")]));
  showResults(query.value.trim() !== "");
  choose(options[0]);
}

query.addEventListener("input", runSearch);
query.addEventListener("focus", runSearch);
query.addEventListener("blur", () => showResults(false));
// Keeps the focus in the field, so that the list is still there when the click lands.
results.addEventListener("mousedown", (event) => event.preventDefault());
query.addEventListener("keydown", (event) => {
  const chosen = results.querySelector("[aria-selected=true]");
  if (event.key === "ArrowDown") choose(chosen?.nextElementSibling);
  else if (event.key === "ArrowUp") choose(chosen?.previousElementSibling);
  else if (event.key === "Escape") query.blur();
  else return;
  event.preventDefault();
});
search.addEventListener("submit", async (event) => {
  event.preventDefault();
  await index;
  const chosen = results.querySelector("[aria-selected=true]");
  if (chosen instanceof HTMLElement && !results.hidden) chosen.click();
});
document.addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof Element && event.target.matches("input, textarea, select");
  if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  query.select();
  query.focus();
});

// Examples

/**
 * Shows the tab with this label in each case. A case without such a tab shows its first tab.
 * @param {string | null} label
 */
function showSurface(label) {
  for (const example of document.querySelectorAll(".case")) {
    const tabs = [...example.querySelectorAll(".tabs button")];
    const chosen = Math.max(0, tabs.findIndex((tab) => tab.textContent === label));
    tabs.forEach((tab, at) => (tab.ariaPressed = String(at === chosen)));
    example.querySelectorAll(".example").forEach((surface, at) => surface.toggleAttribute("hidden", at !== chosen));
  }
}

/** @param {Element} holder */
function addCopyButton(holder) {
  const code = one("code", HTMLElement, holder);
  const button = make("button", { type: "button", className: "copy" }, "Copy");
  button.addEventListener("click", async () => {
    // The clipboard API is not available over plain HTTP, except on loopback. Select the text instead.
    const copied = await navigator.clipboard?.writeText(code.textContent ?? "").then(() => true, () => false);
    if (!copied) getSelection()?.selectAllChildren(code);
    button.textContent = copied ? "Copied" : "Selected";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
  holder.append(button);
}

/** Adds to a page's content what only a script can work. */
function enhance() {
  for (const example of document.querySelectorAll(".case")) {
    const tabs = [...example.querySelectorAll(".example > h3")].map(({ textContent }) =>
      make("button", { type: "button", textContent, onclick: () => showSurface(textContent) }),
    );
    example.querySelector(".example")?.before(make("div", { className: "tabs" }, ...tabs));
  }
  showSurface(null);
  document.querySelectorAll(".copyable").forEach(addCopyButton);

  // Only the browser knows the address, and the path prefix, under which it reached the server.
  const assumed = document.body.dataset.origin;
  for (const code of assumed ? document.querySelectorAll("[data-surface=http] .copyable code") : []) {
    const line = [...code.childNodes].find((node) => node.textContent?.includes(assumed ?? ""));
    if (line) line.textContent = line.textContent?.replace(assumed ?? "", () => APP.replace(/[^\w:/.%~[\]-]/g, escaped)) ?? "";
  }
  document.querySelector("nav.side section [aria-current]")?.scrollIntoView({ block: "nearest" });
}

/**
 * Percent-encodes a character of a URL, so that a shell gives it no special meaning.
 * @param {string} character
 */
const escaped = (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`;

enhance();
