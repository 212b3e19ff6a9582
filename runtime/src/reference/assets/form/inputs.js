// The controls for single values: text, a number, a choice and a file.

/**
 * @typedef {object} Control
 * @property {HTMLElement} element
 * @property {(path: string, reading: Reading) => unknown} read
 * @property {(value: unknown) => void} write Takes what it can of the value. `undefined` clears it.
 */

/** What was found while the controls were read. */
class Reading {
  /** @type {Map<string, HTMLElement>} The row of each path, so that it can be marked later. */
  rows = new Map();
  /** @type {{ path: string, message: string }[]} */
  problems = [];

  /**
   * Notes that a control has no value to give.
   * @param {string} path
   * @param {string} message
   */
  refuse(path, message) {
    this.problems.push({ path, message });
    return undefined;
  }
}

/**
 * Extends a path such as `items[2].title`, as the server writes it in its errors.
 * @param {string} path
 * @param {string | number} step
 */
function pathTo(path, step) {
  if (typeof step === "number" || !/^[\p{L}\p{N}_$@-]+$/u.test(step)) return `${path}[${JSON.stringify(step)}]`;
  return path ? `${path}.${step}` : step;
}

/**
 * The control for a schema whose value has no parts, if this is one.
 * @param {Schema} schema
 * @returns {Control | undefined}
 */
function singleControl(schema) {
  if (schema.isFile) return fileControl();
  if (schema.choices) return choiceControl(schema.choices);
  const types = schema.valueTypes.join();
  // A decimal may be a number too, but only text keeps its digits.
  if (types === "string" || (types === "string,number" && schema.keyword("pattern"))) return textControl();
  if (types === "number" || types === "integer") return numberControl();
  return types === "boolean" ? choiceControl([true, false]) : undefined;
}

/** @returns {Control} */
function textControl() {
  const element = make("textarea", { rows: 1, spellcheck: false, autocapitalize: "off" });
  element.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    element.form?.requestSubmit();
  });
  return {
    element,
    read: () => element.value,
    write: (value) => (element.value = typeof value === "string" ? value : ""),
  };
}

/**
 * `<input type="number">` would round a large integer.
 * @returns {Control}
 */
function numberControl() {
  const element = make("input", { spellcheck: false });
  return {
    element,
    read(path, reading) {
      const text = element.value
        .trim()
        .replace(/^\+/, "")
        .replace(/^(-?)0*(?=\d|\.)(\d?)/, (_, sign, digit) => sign + (digit || "0"));
      const isNumber = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i.test(text);
      return isNumber ? parseJson(text) : reading.refuse(path, "Write a number, such as 12 or -1.5.");
    },
    write: (value) => (element.value = ["number", "integer"].includes(typeOf(value)) ? JSON.stringify(value) : ""),
  };
}

/**
 * A menu that starts with nothing chosen.
 * @param {string[]} labels
 */
const menuOf = (labels) =>
  make("select", {}, new Option("", ""), ...labels.map((label, at) => new Option(label, `${at}`)));

/**
 * @param {unknown[]} choices
 * @returns {Control}
 */
function choiceControl(choices) {
  const element = menuOf(choices.map((choice) => spelt(choice) || '""'));
  return {
    element,
    read: (path, reading) => (element.value ? choices[Number(element.value)] : reading.refuse(path, "Choose a value.")),
    write: (value) => (element.selectedIndex = choices.findIndex((choice) => isSame(choice, value)) + 1),
  };
}

/** @returns {Control} */
function fileControl() {
  const element = make("input", { type: "file" });
  /** @type {unknown} An example's file, as it was written. */
  let written;
  element.addEventListener("input", () => (written = undefined));
  return {
    element,
    read: (path, reading) =>
      element.files?.length ? (written ?? element.files[0]) : reading.refuse(path, "Choose a file."),
    write(value) {
      const [file, chosen] = [asFile(value), new DataTransfer()];
      if (file) chosen.items.add(new File([file], file.name || "example"));
      [element.files, written] = [chosen.files, value];
    },
  };
}
