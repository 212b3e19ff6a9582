// A row of the form, and the choice of its control. A control with parts is built only when it is needed, because a
// type may hold itself.

/** @typedef {Control & { title: HTMLElement }} Field */

const [LEFT_OUT, VALUE, NULL] = ["left out", "value", "null"];

let lastId = 0;
const newId = () => `control-${++lastId}`;

/**
 * @template {Element} T
 * @param {T} element
 * @param {Element} title
 */
function labelled(element, title) {
  element.setAttribute("aria-labelledby", title.id);
  return element;
}

/**
 * The control for any value other than null.
 * @param {Schema} schema
 * @param {Element} title
 * @returns {Control}
 */
function controlFor(schema, title) {
  const [single, types] = [singleControl(schema), schema.valueTypes];
  if (single) return { ...single, element: labelled(single.element, title) };
  if (types.join() === "object") return objectControl(schema, title);
  if (schema.unions.length) return variantControl(schema.unions[0], title, controlFor);
  if (types.length > 1)
    return variantControl(
      types.map((type) => schema.only(type)),
      title,
      controlFor,
    );
  return schema.keyword("prefixItems") ? tupleControl(schema) : listControl(schema, title);
}

/**
 * A named row for one value, which may also be left out or null. It reads as `undefined` if it is left out.
 * @param {string} name
 * @param {Schema} schema
 * @returns {Field}
 */
function field(name, schema, { isRequired = true, isMember = false } = {}) {
  const title = make("code", { className: "name", id: newId() }, name);
  const single = singleControl(schema);
  const given = [...(schema.valueTypes.length ? [VALUE] : []), ...(schema.types.includes("null") ? [NULL] : [])];
  const states = isRequired ? (single ? given : given.toReversed()) : [LEFT_OUT, ...given];
  const state = make("select", { className: "state", ariaLabel: `How to send ${name}`, hidden: states.length < 2 });
  state.append(...states.map((word) => new Option(word)));
  const body = make("div", { className: "value" });
  const element = make("div", { className: "field" }, signature(title, schema, isRequired && isMember, state));
  const about = String(schema.keyword("description") ?? "").split("\n")[0];
  element.append(...(about && isMember ? [make("p", { className: "faint" }, ...withCode(about))] : []), body);

  let control = single;
  const refresh = () => {
    const hasValue = state.value === VALUE;
    if (hasValue) control ??= controlFor(schema, title);
    if (control && !body.firstChild) body.append(control.element);
    body.hidden = !single && !hasValue;
    if (!hasValue) single?.write(undefined);
    const isText = single?.element instanceof HTMLTextAreaElement;
    single?.element.setAttribute("placeholder", hasValue ? (isText ? "empty text" : "") : state.value);
  };
  state.addEventListener("change", refresh);
  labelled(single?.element ?? Object.assign(body, { role: "group" }), title);
  // Typing gives the field a value, and deleting it all leaves the field out again.
  single?.element.addEventListener("input", () => {
    state.value = Reflect.get(single.element, "value") === "" ? states[0] : VALUE;
    refresh();
  });
  refresh();
  return {
    element,
    title,
    read(path, reading) {
      reading.rows.set(path, element);
      return state.value === VALUE ? control?.read(path, reading) : state.value === NULL ? null : undefined;
    },
    write(value) {
      const wanted = value === undefined ? LEFT_OUT : value === null ? NULL : VALUE;
      state.value = states.includes(wanted) ? wanted : states[0];
      refresh();
      control?.write(value ?? undefined);
    },
  };
}

/**
 * @param {Element} title
 * @param {Schema} schema
 * @param {boolean} isRequired
 * @param {Element} state
 */
function signature(title, schema, isRequired, state) {
  const preset = schema.keyword("default") ?? undefined;
  const words = schema.words + (preset === undefined ? "" : `, default ${JSON.stringify(preset)}`);
  const required = isRequired ? [make("span", { className: "required" }, "required")] : [];
  return make(
    "div",
    { className: "signature" },
    title,
    make("span", { className: "typename" }, words),
    ...required,
    state,
  );
}
