// A small form for the answer to a call's question.

/** @typedef {{ key: string, message: string, schema: JsonObject }} Question */

class QuestionForm {
  #form = make("form", { className: "call question", noValidate: true, autocomplete: "off" });
  #refusal = make("p", { className: "problem", hidden: true });
  #editor;
  #isYesOrNo;

  /** @param {Question} question */
  constructor({ key, message, schema }) {
    this.key = key;
    const title = make("p", { className: "name", id: newId() }, message);
    const [only, ...others] = new Schema(schema).properties;
    this.#isYesOrNo = only?.name === "sure" && only.schema.types.join() === "boolean" && !others.length;
    this.#editor = new Editor(schema, title);
    this.#editor.element.hidden = this.#isYesOrNo;
    if (this.#isYesOrNo) this.#editor.write({ sure: true });
    const [yes, no] = this.#isYesOrNo ? ["Yes", "No"] : ["Answer", "Decline"];
    const buttons = [make("button", { className: "primary" }, yes), make("button", { name: "decline" }, no)];
    labelled(this.#form, title).append(
      title,
      this.#editor.element,
      this.#refusal,
      make("p", { className: "actions" }, ...buttons),
    );
  }

  /**
   * Shows the question, and waits for the answer. `null` declines.
   * @param {Panel} panel
   * @param {Failure} [refusal] Why the server did not take the last answer.
   * @returns {Promise<JsonObject | null>}
   */
  ask(panel, refusal) {
    panel.show("The call asks a question", "", this.#form);
    // A second Enter must not confirm what the user has not read.
    one(
      this.#isYesOrNo ? "[name=decline]" : ":is(input, textarea, select:not(.state), button)",
      HTMLElement,
      this.#form,
    ).focus();
    this.#refusal.hidden = !refusal || this.#editor.mark(problemsOf(refusal));
    this.#refusal.replaceChildren(...withCode(refusal?.message ?? ""));
    return new Promise((resolve) => {
      this.#form.onsubmit = (event) => {
        event.preventDefault();
        const answer = event.submitter?.matches("[name=decline]") ? null : this.#editor.read();
        if (answer !== undefined) resolve(withInlineFiles(answer));
      };
    });
  }
}

/**
 * Asks a question, and sends the answer. If the server refuses it, the user can correct it.
 * @param {Panel} panel
 * @param {Question} question
 * @param {(answer: JsonObject) => Promise<Reply>} send Gets the answer under its key.
 */
async function answerQuestion(panel, question, send) {
  const form = new QuestionForm(question);
  /** @type {Failure | undefined} */
  let refusal;
  for (;;) {
    const reply = await send({ [question.key]: await form.ask(panel, refusal) });
    refusal = reply.failure;
    if (refusal?.code !== "invalid_input" || !refusal.message.includes(`answer to \`${question.key}\``)) return reply;
  }
}
