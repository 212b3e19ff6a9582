// The panel below the form, which shows the state of one call.

/** A feed never ends, so only the latest items stay on the page. */
const MAX_SHOWN_ITEMS = 200;

class Panel {
  #began = performance.now();
  #status = make("b", { role: "status" });
  #time = make("span", {});
  #buttons = make("span", { className: "buttons" });
  #bar = make("progress", { ariaLabel: "Progress", hidden: true });
  #step = make("p", { className: "said", hidden: true });
  #items = make("pre", { tabIndex: 0, hidden: true });
  #content = make("div", {});
  #ticker = 0;
  itemCount = 0;

  /**
   * Takes the place of what the element showed before.
   * @param {HTMLElement} element
   * @param {AbortSignal} replaced Says when another call or page takes its place.
   */
  constructor(element, replaced) {
    this.element = element;
    this.replaced = replaced;
    const headline = make("p", { className: "status" }, this.#status, this.#time, this.#buttons);
    element.replaceChildren(headline, this.#bar, this.#step, this.#items, this.#content);
    replaced.addEventListener("abort", () => clearInterval(this.#ticker));
  }

  /**
   * Shows that the call is under way.
   * @param {string} status
   * @param {HTMLButtonElement[]} buttons
   */
  wait(status, ...buttons) {
    if (this.#bar.hidden) {
      this.#began = performance.now();
      this.#time.textContent = "";
      this.#ticker = setInterval(() => (this.#time.textContent = `${Math.round(this.#elapsed / 1000)} s`), 1000);
      this.#bar.removeAttribute("value");
      this.#set(status, "", true, []);
    }
    if (this.#status.textContent !== status) this.#status.textContent = status;
    if (buttons.length) this.#buttons.replaceChildren(...buttons);
  }

  /** @param {Progress} progress */
  progress({ done, total, message }) {
    const [value, max] = [done, total ?? 0].map((number) => Number(spelt(number)));
    if (max) Object.assign(this.#bar, { max, value });
    this.#step.textContent = `${value}${max ? ` of ${max}` : ""}${message ? `: ${message}` : ""}`;
    this.#step.hidden = false;
  }

  /** @param {string[]} items Each as JSON text. */
  addItems(items) {
    const list = this.#items;
    const isAtEnd = list.scrollTop + list.clientHeight >= list.scrollHeight - 8;
    list.append(...items.slice(-MAX_SHOWN_ITEMS).map((item) => coloured(`${item.trim()}\n`)));
    while (list.childElementCount > MAX_SHOWN_ITEMS) list.firstChild?.remove();
    list.hidden = !list.firstChild;
    if (isAtEnd) list.scrollTop = list.scrollHeight;
    this.itemCount += items.length;
    const dropped = this.itemCount > MAX_SHOWN_ITEMS ? `; the last ${MAX_SHOWN_ITEMS} are shown` : "";
    const noun = this.itemCount === 1 ? "item" : "items";
    this.#step.textContent = `${this.itemCount.toLocaleString("en")} ${noun}${dropped}`;
    this.#step.hidden = false;
  }

  /** @param {Reply} reply */
  finish({ status, value, failure, headers = [] }) {
    const notes = [...(failure ? [failure.message] : []), ...headers].map(said);
    this.show(status, failure ? "fails" : "ok", ...notes, ...outputOf(value, this.replaced));
  }

  /**
   * Ends the wait. The items of a stream stay.
   * @param {string} status
   * @param {"ok" | "fails" | ""} tone
   * @param {Node[]} content
   */
  show(status, tone, ...content) {
    clearInterval(this.#ticker);
    if (!this.#bar.hidden) this.#time.textContent = `${Math.round(this.#elapsed).toLocaleString("en")} ms`;
    this.#step.hidden = this.itemCount === 0;
    this.#buttons.replaceChildren();
    this.#set(status, tone, false, content);
  }

  /**
   * @param {string} status
   * @param {string} className
   * @param {boolean} isWaiting
   * @param {Node[]} content
   */
  #set(status, className, isWaiting, content) {
    if (this.replaced.aborted) return;
    Object.assign(this.#status, { textContent: status, className });
    this.#bar.hidden = !isWaiting;
    this.#content.replaceChildren(...content);
    this.element.dispatchEvent(new CustomEvent("waiting", { detail: isWaiting }));
    if (!document.activeElement?.ariaInvalid) this.element.scrollIntoView({ block: "nearest" });
  }

  get #elapsed() {
    return performance.now() - this.#began;
  }
}

/** @param {string} sentence */
const said = (sentence) => make("p", { className: "said" }, ...withCode(sentence));
