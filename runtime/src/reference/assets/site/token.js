// The token field. A browser sends no token when it follows a link, so with a token this script loads the pages.

const tokenForm = document.querySelector("#token");
const TOKEN_KEY = `token ${SITE}`;

/** It lasts as long as the tab, and is only sent to this server. */
const token = () => (tokenForm && sessionStorage.getItem(TOKEN_KEY)) || "";

/**
 * Back can bring a page to life as it was left, and in Firefox with the storage as it was then. A browser discards such
 * a page when a message comes for it.
 */
const tokenChanges = Object.assign(new BroadcastChannel(TOKEN_KEY), { onmessage() {} });

/** @param {string} bearer The empty string stands for none. */
function setToken(bearer) {
  bearer ? sessionStorage.setItem(TOKEN_KEY, bearer) : sessionStorage.removeItem(TOKEN_KEY);
  tokenChanges.postMessage(null);
}

/**
 * Fetches with the token. Nothing is stored, because Back may show a stored page whatever its `Vary` says.
 * @param {string} url
 * @param {RequestInit} init
 */
function authorizedFetch(url, init = {}, bearer = token()) {
  const headers = new Headers(init.headers);
  if (bearer) headers.set("Authorization", `Bearer ${bearer}`);
  return fetch(url, { ...init, headers, cache: "no-store", redirect: "manual" });
}

/** The server has refused the token itself. */
class BadToken extends Error {}

/**
 * Says why a request for a document failed.
 * @param {Response | null} response
 * @param {string} body
 */
function loadError(response, body) {
  if (!response) return new Error("The server did not answer.");
  const isProblem = response.headers.get("Content-Type") === "application/problem+json";
  const detail = isProblem ? `: ${JSON.parse(body).detail}` : "";
  const message = `The server answered ${response.status || "with a redirect"}${detail}.`;
  return isProblem && response.status === 401 ? new BadToken(message) : new Error(message);
}

/**
 * Loads a file of the site. A failure has a message for the user.
 * @param {string} url
 * @param {(response: Response, body: string) => boolean} isWanted
 */
async function loadText(url, bearer = token(), isWanted = (response) => response.ok) {
  const response = await authorizedFetch(url, {}, bearer).catch(() => null);
  const body = await response?.text().catch(() => null);
  if (!response || typeof body !== "string") throw loadError(null, "");
  if (!isWanted(response, body)) throw loadError(response, body);
  return body;
}

/**
 * The site's page for a 401 or a 404 is a page like any other. A proxy's is not.
 * @param {string} url
 */
async function loadPage(url, bearer = token()) {
  const html = await loadText(url, bearer, (_, body) => body.includes('<main id="content"'));
  return new DOMParser().parseFromString(html, "text/html");
}

const main = one("main", HTMLElement);
const shown = { path: location.pathname, content: main.innerHTML, token: token(), loads: 0 };

/** @param {Document} page */
function showPage(page) {
  document.title = page.title;
  one("nav.side", HTMLElement).replaceChildren(...one("nav.side", HTMLElement, page).childNodes);
  const content = one("main", HTMLElement, page);
  if (content.innerHTML !== shown.content) showContent(content.innerHTML, ...content.childNodes);
}

/**
 * @param {string} source
 * @param {Node[]} nodes
 */
function showContent(source, ...nodes) {
  shown.content = source;
  main.replaceChildren(...nodes);
  document.dispatchEvent(new Event("pagereplaced"));
}

/**
 * Shows the page of the current URL, as the token allows.
 * @returns {Promise<void>}
 */
async function showCurrentUrl() {
  const load = ++shown.loads;
  [shown.path, main.ariaBusy] = [location.pathname, "true"];
  const page = await loadPage(location.href).catch((/** @type {Error} */ error) => error);
  if (load !== shown.loads) return;
  if (page instanceof BadToken && token()) {
    dropToken(page.message);
    return showCurrentUrl();
  }
  main.ariaBusy = "false";
  if (page instanceof Error) {
    const parts = [make("h1", {}, "The page did not load"), make("p", { className: "lead" }, page.message)];
    const retry = make("p", { className: "links" }, button("Try again", showCurrentUrl));
    return showContent("", make("article", { className: "page" }, ...parts, retry));
  }
  showPage(page);
  const heading = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  heading && !history.state ? heading.scrollIntoView() : scrollTo(0, history.state?.scrollY ?? 0);
}

function showTokenState(message = "") {
  const input = one("#token input", HTMLInputElement);
  shown.token = token();
  input.value = "";
  input.disabled = !!token();
  input.placeholder = token() ? "Token in use" : "Bearer token";
  one("#token button", HTMLButtonElement).textContent = token() ? "Forget" : "Use";
  one("#token output", HTMLOutputElement).value = message;
}

/** @param {string} reason */
function dropToken(reason) {
  setToken("");
  showTokenState(`The token is no longer in use. ${reason}`);
}

/**
 * Keeps a token only once the server has taken it.
 * @param {string} pasted
 */
async function tryToken(pasted) {
  const bearer = pasted.replace(/^[\s"']*(Authorization:\s*)?(Bearer\s+)?|[\s"']+$/gi, "");
  try {
    if (!bearer) throw new Error("Paste a token first.");
    if (/[^!-~]/.test(bearer)) throw new Error("This is not a token: it has a space, or a character outside ASCII.");
    const page = await loadPage(location.href, bearer);
    setToken(bearer);
    showTokenState();
    showPage(page);
    main.focus({ preventScroll: true });
  } catch (error) {
    one("#token output", HTMLOutputElement).value = `The token is not in use. ${messageOf(error)}`;
  }
}

/** @param {HTMLAnchorElement} link */
async function follow(link) {
  if (link.pathname.endsWith(".html")) {
    history.replaceState({ scrollY }, "");
    history.pushState(null, "", link.href);
    await showCurrentUrl();
    return main.focus({ preventScroll: true });
  }
  try {
    location.assign(URL.createObjectURL(new Blob([await loadText(link.href)], { type: "text/plain;charset=utf-8" })));
  } catch (error) {
    if (error instanceof BadToken) dropToken(error.message);
    else showTokenState(messageOf(error));
  }
}

if (tokenForm) {
  const input = one("input", HTMLInputElement, tokenForm);
  input.addEventListener("input", () => (one("output", HTMLOutputElement, tokenForm).value = ""));
  tokenForm.addEventListener("submit", (event) => {
    event.preventDefault();
    if (!token()) return void tryToken(input.value);
    setToken("");
    location.reload();
  });
  document.addEventListener("click", (event) => {
    const link = event.target instanceof Element ? event.target.closest("a") : null;
    const isPlain = !event.ctrlKey && !event.metaKey && !event.shiftKey;
    if (!token() || !isPlain || !link?.href.startsWith(`${APP}/`) || link.pathname === location.pathname) return;
    event.preventDefault();
    follow(link);
  });
  addEventListener("popstate", () => location.pathname !== shown.path && showCurrentUrl());
  // Not every browser discards a page for a message.
  addEventListener("pageshow", ({ persisted }) => persisted && shown.token !== token() && location.reload());
  showTokenState();
  if (token()) showCurrentUrl();
}
