// Answers what the controls need to know about a JSON Schema.

const ALL_TYPES = ["string", "number", "integer", "boolean", "array", "object", "null"];

/**
 * A number may be an integer.
 * @param {string[]} types
 */
const withInteger = (types) => (types.includes("number") ? [...types, "integer"] : types);

/** What one value must be: a schema with its references and its `allOf` resolved. */
class Schema {
  /**
   * The schemas that all apply.
   * @type {JsonObject[]}
   */
  parts = [];
  /**
   * For each `oneOf` and `anyOf`, its variants. That of an `Option` is not among them.
   * @type {Schema[][]}
   */
  unions = [];
  types = ALL_TYPES;
  /** Its name in `$defs`, if it has one. */
  name = "";

  /**
   * @param {JsonObject} root The whole schema, which has the definitions.
   * @param {unknown} schema
   * @param {unknown[]} outer The schemas of which this is a variant. It must not lead back to them.
   */
  constructor(root, schema = root, outer = []) {
    this.root = root;
    if (schema === false || outer.includes(schema)) this.types = [];
    else if (isObject(schema)) this.#read(schema, [...outer, schema]);
  }

  /**
   * @param {JsonObject} schema
   * @param {unknown[]} outer
   */
  #read(schema, outer) {
    const inner = (/** @type {unknown} */ part) => new Schema(this.root, part, outer);
    this.parts.push(schema);
    if (schema.type) this.#narrow([schema.type].flat());
    if (listedIn(schema)) this.#narrow(listedIn(schema).map(typeOf));
    if (schema.$ref) {
      this.name = decodeURIComponent(schema.$ref.split("/$defs/")[1] ?? "")
        .replaceAll("~1", "/")
        .replaceAll("~0", "~");
      this.#include(inner(schema.$ref === "#" ? this.root : memberOf(this.root.$defs, this.name)));
    }
    for (const part of schema.allOf ?? []) this.#include(inner(part));
    for (const branches of [schema.oneOf, schema.anyOf].filter(Boolean)) {
      /** @type {Schema[]} */
      const all = branches.map(inner);
      const variants = all.filter((branch) => branch.valueTypes.length > 0);
      this.#narrow(all.flatMap((branch) => branch.types));
      if (variants.length === 1)
        this.#include(
          variants[0],
          all.flatMap((branch) => branch.types),
        );
      else this.unions.push(variants);
    }
  }

  /** @param {Schema} other */
  #include(other, types = other.types) {
    this.parts.push(...other.parts);
    this.unions.push(...other.unions);
    this.name ||= other.name;
    this.#narrow(types);
  }

  /** @param {string[]} types */
  #narrow(types) {
    this.types = this.types.filter((type) => withInteger(types).includes(type));
  }

  /**
   * The schema of a member or an item. If it is not given, any value will do.
   * @param {unknown} schema
   */
  child(schema) {
    return new Schema(this.root, schema ?? true);
  }

  /**
   * The same schema, for values of one type.
   * @param {string} type
   */
  only(type) {
    return Object.assign(this.child(true), { parts: this.parts, unions: this.unions, types: withInteger([type]) });
  }

  /** @param {string} name */
  keyword(name) {
    return this.parts.find((part) => name in part)?.[name];
  }

  /** Its types without null, and without `integer` if it takes any number. */
  get valueTypes() {
    return this.types.filter((type) => type !== "null" && !(type === "integer" && this.types.includes("number")));
  }

  /**
   * Its values other than null, if it lists them all.
   * @returns {unknown[] | undefined}
   */
  get choices() {
    const listed = this.parts.map(listedIn).find(Boolean);
    if (listed) return listed.filter((value) => value !== null);
    const ofVariants = this.unions[0]?.map((variant) => variant.choices);
    return ofVariants?.every(Boolean) ? ofVariants.flat() : undefined;
  }

  /** Its members, without those of its variants. */
  get properties() {
    const required = this.parts.flatMap((part) => part.required ?? []);
    // A variant may list a member as `true`, only to allow what another part describes.
    const all = Map.groupBy(
      this.parts.flatMap((part) => Object.entries(part.properties ?? {})),
      ([name]) => name,
    );
    return [...all].map(([name, found]) => ({
      name,
      schema: this.child({ allOf: found.map(([, schema]) => schema) }),
      isRequired: required.includes(name),
    }));
  }

  /**
   * The names of its members, in any variant.
   * @returns {string[]}
   */
  get memberNames() {
    return [
      ...this.properties.map(({ name }) => name),
      ...this.unions.flat().flatMap((variant) => variant.memberNames),
    ];
  }

  /**
   * The schema of the members that have no fixed name, if it says that there may be any.
   * @returns {Schema | undefined}
   */
  get otherMembers() {
    const byPattern = Object.values(this.keyword("patternProperties") ?? {});
    const others = [...byPattern, this.keyword("additionalProperties"), this.keyword("unevaluatedProperties")].find(
      Boolean,
    );
    return others ? this.child(others) : undefined;
  }

  /** Whether it is an `Upload` or a `File`. */
  get isFile() {
    const { media_type, data } = this.keyword("properties") ?? {};
    return !!this.keyword("x-onefold-upload") || (!!media_type && data?.contentEncoding === "base64");
  }

  /** Its type in a word or two. */
  get words() {
    if (this.isFile) return "file";
    if (this.types.length === ALL_TYPES.length) return "any";
    return this.name || (this.valueTypes.includes("string") && this.keyword("format")) || this.valueTypes.join(" or ");
  }

  /** What tells it from the other variants: its value, its tag, its name, or the members that it needs. */
  get variantLabel() {
    const required = this.properties.filter((property) => property.isRequired);
    const tags = required.flatMap(({ schema }) => (schema.choices?.length === 1 ? schema.choices : []));
    const words = this.choices ?? (tags.length ? tags : [this.name || this.keyword("title")].filter(Boolean));
    return (words.length ? words.map(spelt) : required.map(({ name }) => name)).join(", ") || this.words;
  }

  /**
   * How many of the value's members it describes, or -1 if the value has another structure. Limits do not count.
   * @param {unknown} value
   * @returns {number}
   */
  fit(value) {
    if (!this.types.includes(typeOf(value))) return -1;
    if (value === null) return 0;
    if (this.choices) return this.choices.some((choice) => isSame(choice, value)) ? 1 : -1;
    const fits = this.unions.map((variants) => Math.max(...variants.map((variant) => variant.fit(value))));
    for (const { name, schema, isRequired } of isObject(value) ? this.properties : []) {
      const member = memberOf(value, name);
      fits.push(member === undefined ? -Number(isRequired) : schema.fit(member) < 0 ? -1 : 1);
    }
    return fits.includes(-1) ? -1 : fits.reduce((sum, fit) => sum + fit, 0);
  }
}

/**
 * @param {JsonObject} schema
 * @returns {unknown[]}
 */
const listedIn = (schema) => ("const" in schema ? [schema.const] : schema.enum);
