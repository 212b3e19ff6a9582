// The search field and its list of results.

const MAX_RESULTS = 40;

const searchForm = one("#search", HTMLFormElement);
const searchField = one("input", HTMLInputElement, searchForm);
const results = one("#results", HTMLElement);

/** @type {{ token: string, loaded: Promise<Searchable[]> } | null} */
let index = null;

/** @returns {Promise<Capability[]>} */
async function loadIndex() {
  if (token()) return JSON.parse((await loadText("search-index.js")).split("\n")[1]);
  const script = make("script", { src: "search-index.js" });
  await new Promise((onload, reject) => {
    document.head.append(Object.assign(script, { onload, onerror: () => reject(new Error()) }));
  }).finally(() => script.remove());
  return Reflect.get(window, "onefoldIndex");
}

/** @param {boolean} open */
function showResults(open) {
  one("#found", HTMLElement).hidden = !open;
  searchField.ariaExpanded = String(open);
}

/** @param {Element | null | undefined} option */
function choose(option) {
  if (!option) return;
  for (const other of results.children) other.ariaSelected = String(other === option);
  searchField.setAttribute("aria-activedescendant", option.id);
  option.scrollIntoView({ block: "nearest" });
}

/**
 * @param {Match} match
 * @param {number} at
 */
function resultOf({ capability: { id, page, summary }, reason }, at) {
  const why = reason?.place.label ? [make("small", {}, `${reason.place.label} `, make("code", {}, reason.text))] : [];
  const properties = { href: page, id: `match-${at}`, role: "option", tabIndex: -1 };
  return make("a", properties, make("b", {}, id), ...why, make("span", {}, ...withCode(summary)));
}

async function runSearch() {
  if (index?.token !== token()) index = { token: token(), loaded: loadIndex().then((all) => all.map(searchable)) };
  /** @type {Match[]} */
  let found = [];
  let note = "";
  try {
    found = ranked(await index.loaded, searchField.value);
    if (found.length === 0) note = "No capability matches.";
    if (found.length > MAX_RESULTS) note = `${found.length - MAX_RESULTS} more match. Add a word to narrow them down.`;
  } catch (error) {
    index = null;
    note = `The search index did not load. ${messageOf(error)} Type or press Enter to try again.`;
  }
  searchField.removeAttribute("aria-activedescendant");
  results.replaceChildren(...found.slice(0, MAX_RESULTS).map(resultOf));
  results.hidden = found.length === 0;
  one("#found p", HTMLElement).textContent = note;
  showResults(searchField.value.trim() !== "" && document.activeElement === searchField);
  choose(results.firstElementChild);
}

let searching = Promise.resolve();
for (const event of ["input", "focus"]) searchField.addEventListener(event, () => (searching = runSearch()));
searchField.addEventListener("blur", () => showResults(false));
// Keeps the focus in the field, so that the list is still there when the click lands.
one("#found", HTMLElement).addEventListener("mousedown", (event) => event.preventDefault());
searchField.addEventListener("keydown", (event) => {
  const chosen = results.querySelector("[aria-selected=true]");
  if (event.key === "ArrowDown") choose(chosen?.nextElementSibling);
  else if (event.key === "ArrowUp") choose(chosen?.previousElementSibling);
  else if (event.key === "Escape") searchField.blur();
  else return;
  event.preventDefault();
});
results.addEventListener("click", () => searchField.blur());
searchForm.addEventListener("submit", async (event) => {
  event.preventDefault();
  await (index ? searching : runSearch());
  const chosen = results.querySelector("[aria-selected=true]");
  if (chosen instanceof HTMLElement) chosen.click();
});
document.addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof Element && event.target.matches("input, textarea, select");
  if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  searchField.select();
  searchField.focus();
});
