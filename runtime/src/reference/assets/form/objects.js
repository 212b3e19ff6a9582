// The controls for objects and for the variants of an enum.

/**
 * @param {Schema} schema
 * @param {Element} title
 * @param {boolean} isPart Whether it is a variant that adds its members to an outer object.
 * @returns {Control}
 */
function objectControl(schema, title, isPart = false) {
  const isTag = (/** @type {Schema["properties"][0]} */ it) => it.isRequired && it.schema.choices?.length === 1;
  const tags = schema.properties.filter(isTag).map(({ name, schema }) => [name, schema.choices?.[0]]);
  const fields = schema.properties
    .filter((property) => !isTag(property))
    .map(({ name, schema, isRequired }) => ({ name, ...field(name, schema, { isRequired, isMember: true }) }));
  const unions = schema.unions.map((variants) => flattenedControl(variants));
  const isFree =
    !isPart && !unions.length && ["properties", "additionalProperties"].every((it) => schema.keyword(it) === undefined);
  const othersSchema = schema.otherMembers ?? (isFree ? schema.child(true) : undefined);
  const others = othersSchema ? [mapControl(othersSchema, schema.memberNames, title)] : [];
  return {
    element: make("div", { className: "parts" }, ...[...fields, ...unions, ...others].map(({ element }) => element)),
    read: (path, reading) =>
      Object.fromEntries([
        ...tags,
        ...fields
          .map(({ name, read }) => [name, read(pathTo(path, name), reading)])
          .filter(([, value]) => value !== undefined),
        ...[...unions, ...others].flatMap(({ read }) => Object.entries(read(path, reading) ?? {})),
      ]),
    write(value) {
      for (const { name, write } of fields) write(memberOf(value, name));
      for (const { write } of [...unions, ...others]) write(value);
    },
  };
}

/**
 * A choice between variants whose members are those of the outer object. Its title is their tag, if they have one.
 * @param {Schema[]} variants
 * @returns {Control}
 */
function flattenedControl(variants) {
  // An `Option` of an enum is the enum, or else an object with nothing in it.
  const leaves = variants.flatMap((it) => (it.unions.length === 1 && !it.properties.length ? it.unions[0] : [it]));
  const tag = leaves[0].properties.find(({ schema }) => schema.choices?.length === 1)?.name;
  const title = make("code", { className: "name", id: newId() }, tag ?? "variant");
  const labelOf = (/** @type {Schema} */ it) => (it.memberNames.length || it.otherMembers ? it.variantLabel : "none");
  const control = variantControl(leaves, title, (variant) => objectControl(variant, title, true), labelOf);
  const element = make("div", { className: "field" }, make("div", { className: "signature" }, title), control.element);
  const none = leaves.some((it) => labelOf(it) === "none") ? {} : undefined;
  control.write(none);
  return {
    element,
    read(path, reading) {
      const own = pathTo(path, tag ?? title.id);
      reading.rows.set(own, element);
      return control.read(path, reading, own);
    },
    write: (value) => control.write(value ?? none),
  };
}

/**
 * @param {Schema[]} variants
 * @param {Element} title
 * @param {(variant: Schema, title: Element) => Control} build
 */
function variantControl(variants, title, build, labelOf = (/** @type {Schema} */ variant) => variant.variantLabel) {
  const menu = labelled(menuOf(variants.map(labelOf)), title);
  const body = make("div", { className: "chosen" });
  /** @type {Control[]} What was typed for a variant is kept while another is shown. */
  const built = [];
  const chosen = () => {
    const at = menu.selectedIndex - 1;
    return at < 0
      ? undefined
      : (built[at] ??= variants[at].choices?.length === 1 ? fixed(variants[at]) : build(variants[at], title));
  };
  const refresh = () => body.replaceChildren(chosen()?.element ?? "");
  menu.addEventListener("change", refresh);
  return {
    element: make("div", { className: "variants" }, menu, body),
    /** @type {(path: string, reading: Reading, menuPath?: string) => unknown} */
    read(path, reading, menuPath = path) {
      return menu.value ? chosen()?.read(path, reading) : reading.refuse(menuPath, "Choose one.");
    },
    /** @param {unknown} value */
    write(value) {
      const fits = variants.map((variant) => variant.fit(value));
      menu.selectedIndex = fits.indexOf(Math.max(0, ...fits)) + 1;
      chosen()?.write(value);
      refresh();
    },
  };
}

/**
 * A variant with only one value.
 * @param {Schema} schema
 * @returns {Control}
 */
const fixed = (schema) => ({ element: make("div", {}), read: () => schema.choices?.[0], write() {} });
