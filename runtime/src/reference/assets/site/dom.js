// What all of the site's scripts share.
"use strict";

/**
 * Creates an element. Its content is always text or other elements, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} content
 * @returns {HTMLElementTagNameMap[Tag]}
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

/**
 * @param {string} text
 * @param {() => unknown} onclick
 */
const button = (text, onclick, className = "") => make("button", { type: "button", className, onclick }, text);

/**
 * Text in which backticks mark code, as they do in doc comments and error messages.
 * @param {string} text
 */
const withCode = (text) => text.split("`").map((piece, at) => (at % 2 ? make("code", {}, piece) : piece));

/** @param {unknown} error */
const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * Runs `enhance` now, and again whenever a script has replaced the page's content.
 * @param {() => void} enhance
 */
function onEachPage(enhance) {
  enhance();
  document.addEventListener("pagereplaced", enhance);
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
