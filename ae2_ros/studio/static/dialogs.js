// Questions, the phase picker, the list of keys, and short messages.

import { button, fill, h, named } from "./dom.js";

const TOAST_MILLISECONDS = 8000;
let toastTimer;

export function toast(text) {
  const element = document.getElementById("toast");
  element.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.textContent = ""), TOAST_MILLISECONDS);
}

/** `build` gets the function that answers. Escape answers null. */
function open(title, build) {
  return new Promise((resolve) => {
    const answer = (value) => {
      dialog.close();
      dialog.remove();
      resolve(value);
    };
    const dialog = h("dialog", { "aria-label": title, oncancel: () => answer(null) }, h("h2", {}, title), build(answer));
    document.body.append(dialog);
    dialog.showModal();
  });
}

/** Gives the index of the choice. The first has the focus, so it must be the safe one. */
export const ask = (title, text, choices) =>
  open(title, (answer) => [
    h("p", {}, text),
    h(".actions", {}, choices.map((choice, index) => button(choice, () => answer(index)))),
  ]);

/** Choose one of `names`, or type a new one. */
export const pickPhase = (title, names, colourOf) =>
  open(title, (answer) => {
    let [options, active] = [[], 0];
    const list = h(".options", { id: "options", role: "listbox", "aria-label": "Phases" });
    const input = h("input", {
      role: "combobox", "aria-label": "Phase", "aria-controls": "options", "aria-expanded": true, autocomplete: "off",
      placeholder: names.length ? "Type a new name, or choose below" : "Type its name, such as reach",
      oninput: filter,
      onkeydown(event) {
        const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
        if (step) highlight(Math.max(0, Math.min(active + step, options.length - 1)));
        else if (event.key !== "Enter" || event.isComposing) return;
        else if (options[active]) answer(options[active]);
        event.preventDefault();
      },
    });

    // What is typed comes first, so that "reach" is never taken for "reach block".
    function filter() {
      const typed = input.value.trim().replace(/\s+/g, " ");
      const same = names.find((name) => name.toLowerCase() === typed.toLowerCase());
      const similar = names.filter((name) => name !== same && name.toLowerCase().includes(typed.toLowerCase()));
      options = typed ? [same ?? typed, ...similar] : similar;
      highlight(typed ? 0 : -1);
    }

    function highlight(index) {
      active = index;
      fill(list, options.map((name, at) =>
        h(".option", { id: `option-${at}`, role: "option", "aria-selected": at === active, onclick: () => answer(name) },
          h("i.swatch", { style: { "--colour": colourOf(name) } }), named(name),
          !names.includes(name) && h("small", {}, "new phase"))));
      input.setAttribute("aria-activedescendant", `option-${active}`);
      list.children[active]?.scrollIntoView({ block: "nearest" });
    }

    filter();
    return [input, list, h(".actions", {}, button("Cancel", () => answer(null), { key: "Esc" }))];
  });

/** Gives {name, everywhere}. */
export const askName = (old) =>
  open("Rename the phase", (answer) => {
    const input = h("input", { value: old, "aria-label": "Name", autocomplete: "off", onfocus: () => input.select() });
    const finish = (everywhere) => input.value.trim() && answer({ name: input.value.trim(), everywhere });
    const onsubmit = (event) => {
      event.preventDefault();
      finish(true);
    };
    return h("form", { onsubmit }, input, h(".actions", {},
      button("Cancel", () => answer(null), { key: "Esc" }),
      button("Only here", () => finish(false)),
      button("In every clip", () => {}, { type: "submit", key: "Enter", is: { primary: true } })));
  });

/** `keys` are [the keys as shown, what they do]. */
export const showKeys = (keys) =>
  open("Keys", (answer) => [
    h("dl.keys", {}, keys.map(([shown, text]) =>
      h("div", {}, h("dt", {}, shown.split(" ").map((key) => h("kbd", {}, key))), h("dd", {}, text)))),
    h(".actions", {}, button("Close", () => answer(null), { key: "Esc" })),
  ]);
