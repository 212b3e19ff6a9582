// A whole input or answer: its controls, the same as JSON text, and the marks on wrong fields.

class Editor {
  #reading = new Reading();
  #text = make("textarea", { rows: 6, spellcheck: false, ariaLabel: "The input as JSON" });
  #textRow = make("div", { className: "field", hidden: true }, this.#text);
  #controls;

  /**
   * @param {JsonObject} schema
   * @param {Element} title
   */
  constructor(schema, title) {
    this.#controls = objectControl(new Schema(schema), title);
    this.element = make("div", { className: "editor" }, this.#controls.element, this.#textRow);
    this.element.addEventListener("input", ({ target }) => {
      let row = target instanceof Element ? target.closest(".field") : null;
      for (; row; row = row.parentElement?.closest(".field") ?? null) unmark(row);
    });
    this.#text.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
      if (key === "Enter" && (ctrlKey || metaKey)) this.#text.form?.requestSubmit();
    });
  }

  get showsJson() {
    return !this.#textRow.hidden;
  }

  /**
   * Gives the value, or else marks what is missing or unreadable.
   * @returns {JsonObject | undefined}
   */
  read() {
    this.#unmarkAll();
    this.#reading = new Reading();
    const value = this.showsJson ? this.#readText() : this.#controls.read("", this.#reading);
    this.mark(this.#reading.problems);
    return this.#reading.problems.length ? undefined : /** @type {JsonObject} */ (value);
  }

  #readText() {
    this.#reading.rows.set("", this.#textRow);
    try {
      const value = parseJson(this.#text.value.trim() || "{}");
      return isObject(value) ? value : this.#reading.refuse("", "This must be a JSON object.");
    } catch (cause) {
      return this.#reading.refuse("", `This is not JSON: ${messageOf(cause)}`);
    }
  }

  /**
   * Shows a value in the controls if they can hold all of it, and else as JSON.
   * @param {unknown} value
   */
  write(value, asJson = false) {
    this.#unmarkAll();
    this.#controls.write(value);
    this.#text.value = JSON.stringify(value, null, 2);
    this.#showJson(asJson || !isSame(this.#controls.read("", new Reading()), value));
  }

  /** Shows as JSON what the controls hold so far. Throws a `FieldProblem` for a file that JSON cannot hold. */
  async switchToJson() {
    this.#reading = new Reading();
    this.#text.value = JSON.stringify(await withInlineFiles(this.#controls.read("", this.#reading)), null, 2);
    this.#unmarkAll();
    this.#showJson(true);
  }

  /** JSON that the controls cannot hold stays, with a mark. */
  switchToControls() {
    const value = this.read();
    if (value) this.write(value);
    if (value && this.showsJson)
      this.mark([{ path: "", message: "The controls cannot hold all of this, so it stays JSON." }]);
  }

  /**
   * Marks the row of each problem, or else the nearest row around it. Returns whether any has a row.
   * @param {{ path: string, message: string }[]} problems
   */
  mark(problems) {
    const paths = [...this.#reading.rows.keys()].sort((a, b) => b.length - a.length);
    for (const { path, message } of problems) {
      const nearest = paths.find(
        (known) => !known || (path.startsWith(known) && /^($|[.[])/.test(path.slice(known.length))),
      );
      const row = nearest === undefined ? undefined : this.#reading.rows.get(nearest);
      if (row) markRow(row, nearest === path ? message : `\`${path}\`: ${message}`);
    }
    const first = this.element.querySelector("[aria-invalid=true]");
    if (first instanceof HTMLElement) first.focus();
    return !!this.element.querySelector(".problem");
  }

  /** @param {boolean} isShown */
  #showJson(isShown) {
    [this.#textRow.hidden, this.#controls.element.hidden] = [!isShown, isShown];
  }

  #unmarkAll() {
    this.element.querySelectorAll(".field.wrong").forEach(unmark);
  }
}

/**
 * The control that stands for a row: its own input if that is shown, and else its menu or button.
 * @param {Element} row
 */
function controlOfRow(row) {
  const own = [...row.querySelectorAll("input, textarea, select, button")].filter((it) => it.closest(".field") === row);
  return own.findLast((it) => !it.closest("[hidden]"));
}

/**
 * @param {Element} row
 * @param {string} message
 */
function markRow(row, message) {
  const note = make("p", { className: "problem", id: newId() }, ...withCode(message));
  row.classList.add("wrong");
  row.append(note);
  const control = controlOfRow(row);
  if (control instanceof HTMLButtonElement) return;
  control?.setAttribute("aria-invalid", "true");
  control?.setAttribute("aria-describedby", note.id);
}

/** @param {Element} row */
function unmark(row) {
  row.classList.remove("wrong");
  for (const note of row.querySelectorAll(":scope > .problem")) {
    const control = row.querySelector(`[aria-describedby=${note.id}]`);
    control?.removeAttribute("aria-invalid");
    control?.removeAttribute("aria-describedby");
    note.remove();
  }
}

/**
 * The fields that an error is about. If it has no list of them, they are those that its message names.
 * @param {Failure} failure
 * @returns {{ path: string, message: string }[]}
 */
function problemsOf({ code, message, data }) {
  if (code !== "invalid_input") return [];
  if (Array.isArray(data?.problems)) return data.problems;
  return [...message.matchAll(/(?:^|[:;] )`([^`]+)`/g)].map(([, path]) => ({ path, message }));
}
