// The examples' tabs and copy buttons.

const TAB_KEY = `tab ${SITE}`;

/**
 * Shows the tab with this label in each case. A case without such a tab shows its first tab.
 * @param {string | null} label
 */
function showTab(label) {
  for (const example of document.querySelectorAll(".case")) {
    const tabs = [...example.querySelectorAll(".tabs button")];
    const chosen = Math.max(
      0,
      tabs.findIndex((tab) => tab.textContent === label),
    );
    tabs.forEach((tab, at) => (tab.ariaPressed = String(at === chosen)));
    example.querySelectorAll(".example").forEach((surface, at) => surface.toggleAttribute("hidden", at !== chosen));
  }
}

/** @param {Element} holder */
function addCopyButton(holder) {
  const code = one("code", HTMLElement, holder);
  const copy = async () => {
    // The clipboard API is not available over plain HTTP, except on loopback. Select the text instead.
    const copied = await navigator.clipboard?.writeText(code.textContent ?? "").then(
      () => true,
      () => false,
    );
    if (!copied) getSelection()?.selectAllChildren(code);
    control.textContent = copied ? "Copied" : "Selected";
    setTimeout(() => (control.textContent = "Copy"), 1500);
  };
  const control = button("Copy", copy, "copy");
  holder.prepend(control);
}

/** Only the browser knows the address, and the path prefix, under which it reached the server. */
function correctAddresses() {
  const assumed = document.body.dataset.origin;
  if (!assumed) return;
  // Percent-encode what a shell or a string would give a meaning to.
  const actual = APP.replace(/[^\w:/.%~[\]-]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
  for (const code of document.querySelectorAll("[data-surface=http] .copyable code")) {
    const piece = [...code.childNodes].find((node) => node.textContent?.includes(assumed));
    if (piece) piece.textContent = piece.textContent?.replace(assumed, () => actual) ?? "";
  }
}

onEachPage(() => {
  for (const example of document.querySelectorAll(".case")) {
    const tabs = [...example.querySelectorAll(".example > h3")].map(({ textContent }) =>
      button(textContent ?? "", () => {
        showTab(textContent);
        sessionStorage.setItem(TAB_KEY, textContent ?? "");
      }),
    );
    example.querySelector(".example")?.before(make("div", { className: "tabs" }, ...tabs));
  }
  showTab(sessionStorage.getItem(TAB_KEY));
  document.querySelectorAll(".copyable").forEach(addCopyButton);
  correctAddresses();
  document.querySelector("nav.side section [aria-current]")?.scrollIntoView({ block: "nearest" });
});
