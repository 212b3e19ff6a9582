// Connects the form on a served page to its editor and its calls.

/**
 * Shows the command line that makes the call.
 * @param {string} command
 * @param {JsonObject} input
 * @param {Panel} panel
 */
async function showCommand(command, input, panel) {
  // A terminal would act on a pasted control character.
  const json = withEscapes(JSON.stringify(await withInlineFiles(input)), /\p{Cc}/gu);
  panel.show("Run this in a terminal", "", listing(make("code", {}, `${command} '${json.replaceAll("'", "'\\''")}'`)));
}

/**
 * Returns a function that ends the call that is under way.
 * @param {HTMLElement} section
 */
function startForm(section) {
  /** @type {Setup} */
  const setup = parseJson(section.dataset.setup ?? "");
  const [form, answer] = [one("form", HTMLFormElement, section), one(".answer", HTMLElement, section)];
  const [submit, raw] = [one(".actions button", HTMLButtonElement, form), one("[name=raw]", HTMLInputElement, form)];
  const confirmation = form.querySelector(".confirm");
  const editor = new Editor(setup.schema, one("h2", HTMLElement, section));
  one(".fields", HTMLElement, form).append(editor.element);

  let current = new AbortController();
  answer.addEventListener("waiting", (event) => (submit.ariaDisabled = String(Reflect.get(event, "detail"))));

  /**
   * Marks what is wrong with the input, in place of an answer.
   * @param {(input: JsonObject) => Promise<void> | void} use
   */
  async function withInput(use) {
    const input = editor.read();
    const refuse = (message = "Correct what is marked.") => newPanel().show("Not sent", "fails", said(message));
    try {
      await (input ? use(input) : refuse());
    } catch (problem) {
      if (!(problem instanceof FieldProblem)) throw problem;
      refuse(editor.mark([problem]) ? undefined : problem.message);
    }
  }

  function newPanel() {
    current.abort();
    current = new AbortController();
    return new Panel(answer, current.signal);
  }

  /** @param {JsonObject} input */
  async function run(input) {
    if (setup.operation.command) return showCommand(setup.operation.command, input, newPanel());
    const key = form.querySelector("[name=key]");
    const failure = await runCall(setup, input, key instanceof HTMLInputElement ? key.value : undefined, newPanel());
    if (failure) editor.mark(problemsOf(failure));
  }

  /** @param {boolean} isShown */
  const askToConfirm = (isShown) => confirmation?.toggleAttribute("hidden", !isShown);

  form.addEventListener("input", () => askToConfirm(false));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (submit.ariaDisabled === "true") return;
    withInput((input) => {
      if (!confirmation) return run(input);
      askToConfirm(true);
      one("[value=cancel]", HTMLButtonElement, form).focus();
    });
  });
  for (const choice of confirmation?.querySelectorAll("button") ?? []) {
    choice.addEventListener("click", () => {
      askToConfirm(false);
      submit.focus();
      if (choice.value === "run") withInput(run);
    });
  }
  /** Whether the user chose JSON. It is also shown for an example that the controls cannot hold. */
  let prefersJson = false;
  raw.addEventListener("change", async () => {
    if (raw.checked) await editor.switchToJson().catch((problem) => editor.mark([problem]));
    else editor.switchToControls();
    prefersJson = raw.checked = editor.showsJson;
  });
  for (const preset of form.querySelectorAll(".presets button")) {
    preset.addEventListener("click", () => {
      editor.write(parseJson(preset.getAttribute("data-input") ?? ""), prefersJson);
      raw.checked = editor.showsJson;
      askToConfirm(false);
    });
  }
  return () => current.abort();
}

/** @type {{ section: HTMLElement, stop: () => void } | undefined} */
let started;

onEachPage(() => {
  const section = document.getElementById("call");
  // A token can change the rest of the page. What was typed into the form stays.
  if (started && section?.dataset.setup === started.section.dataset.setup) return section?.replaceWith(started.section);
  started?.stop();
  started = section && rawJson ? { section, stop: startForm(section) } : undefined;
  if (!section || started) return;
  one("form", HTMLFormElement, section).replaceChildren(
    "This browser would round large numbers. Use a newer one for the form.",
  );
});
