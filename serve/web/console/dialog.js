// Every change is made from a modal form that says what it will do.
import { h } from "./dom.js";
import { button } from "./parts.js";

let toastTimer;

export function toast(text) {
  const element = document.getElementById("toast");
  element.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element.replaceChildren(), 6000);
}

// opener makes a button for a function that fetches what its dialog needs.
export function opener(label, open, kind) {
  let opening = false;
  return button(label, async () => {
    if (opening) return;
    opening = true;
    await open().catch((error) => toast(error.message));
    opening = false;
  }, kind);
}

// ask shows the form. submit gets its data and its element, and returns what to
// announce; if it throws, the form stays, with the message and all that was typed.
export function ask({ title, body, action, kind = "primary", submit }) {
  const problem = h("p.notice.deleted", { role: "alert" });
  const go = h(`button.${kind}`, { type: "submit", disabled: !submit }, action);
  const onsubmit = async (event) => {
    event.preventDefault();
    go.disabled = true;
    try {
      toast(await submit(new FormData(event.target), event.target));
      dialog.close();
      dispatchEvent(new Event("changed"));
    } catch (error) {
      problem.textContent = error.message;
    }
    go.disabled = false;
  };
  const dialog = h("dialog", { "aria-labelledby": "dialog-title", onclose: () => dialog.remove() },
    h("form", { onsubmit }, h("h2", { id: "dialog-title" }, title), body, problem,
      h("div.actions", button("Cancel", () => dialog.close()), go)));
  document.body.append(dialog);
  dialog.showModal();
}

export const field = (label, control, hint) => h("label.field", h("span", label), control, hint && h("span.meta", hint));
