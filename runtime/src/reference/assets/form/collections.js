// The controls for tuples, lists and maps.

/**
 * @param {Schema} schema
 * @returns {Control}
 */
function tupleControl(schema) {
  /** @type {Field[]} */
  const items = schema
    .keyword("prefixItems")
    .map((/** @type {unknown} */ item, /** @type {number} */ at) => field(`[${at}]`, schema.child(item)));
  return {
    element: make("div", { className: "parts" }, ...items.map(({ element }) => element)),
    read: (path, reading) => items.map(({ read }, at) => read(pathTo(path, at), reading)),
    write: (value) => items.forEach(({ write }, at) => write(Array.isArray(value) ? value[at] : undefined)),
  };
}

/**
 * Rows that can be added and removed.
 * @template {Field} Row
 * @param {string} noun
 * @param {Element} title
 * @param {() => Row} newRow
 */
function repeated(noun, title, newRow) {
  /** @type {Row[]} */
  const rows = [];
  const list = make("div", { className: "parts" });
  const add = () => {
    const row = newRow();
    const remove = button("Remove", () => {
      rows.splice(rows.indexOf(row), 1);
      rows.forEach(({ title }, at) => (title.textContent = `${noun} ${at + 1}`));
      row.element.remove();
      more.focus();
      more.dispatchEvent(new Event("input", { bubbles: true }));
    });
    row.title.textContent = `${noun} ${rows.push(row)}`;
    remove.setAttribute("aria-describedby", row.title.id);
    row.title.parentElement?.append(remove);
    list.append(row.element);
    return row;
  };
  const more = button(`Add an ${noun}`, () => {
    const first = add().element.querySelector(":is(input, textarea, select):not([hidden])");
    if (first instanceof HTMLElement) first.focus();
    more.dispatchEvent(new Event("input", { bubbles: true }));
  });
  more.setAttribute("aria-describedby", title.id);
  /** @param {number} count */
  const reset = (count) => {
    rows.length = 0;
    list.replaceChildren();
    return Array.from({ length: count }, add);
  };
  return { element: make("div", { className: "repeated" }, list, more), rows, reset };
}

/**
 * @param {Schema} schema
 * @param {Element} title
 * @returns {Control}
 */
function listControl(schema, title) {
  const {
    element,
    rows: items,
    reset,
  } = repeated("item", title, () => field("item", schema.child(schema.keyword("items"))));
  const least = Math.min(schema.keyword("minItems") ?? 0, 16);
  reset(least);
  return {
    element,
    read: (path, reading) => items.map(({ read }, at) => read(pathTo(path, at), reading)),
    write: (value) =>
      Array.isArray(value) ? reset(value.length).forEach(({ write }, at) => write(value[at])) : reset(least),
  };
}

/**
 * The members of an object that have no fixed name.
 * @param {Schema} schema That of their values.
 * @param {string[]} fixedNames
 * @param {Element} title
 * @returns {Control}
 */
function mapControl(schema, fixedNames, title) {
  const {
    element,
    rows: entries,
    reset,
  } = repeated("entry", title, () => {
    const [row, key] = [
      field("entry", schema),
      make("input", { ariaLabel: "Key", placeholder: "key", spellcheck: false }),
    ];
    row.element.lastChild?.before(key);
    return { ...row, key };
  });
  return {
    element,
    read(path, reading) {
      const names = new Set(fixedNames);
      const members = entries.map(({ key: { value: name }, read }) => {
        const own = pathTo(path, name);
        if (names.has(name)) reading.refuse(own, "Another field has this name.");
        names.add(name);
        return [name, read(own, reading)];
      });
      return Object.fromEntries(members);
    },
    write(value) {
      const members = Object.entries(isObject(value) ? value : {}).filter(([name]) => !fixedNames.includes(name));
      reset(members.length).forEach(({ key, write }, at) => {
        key.value = members[at][0];
        write(members[at][1]);
      });
    },
  };
}
