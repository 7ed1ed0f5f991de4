// The phases of the clip that is being labelled, as a list.

import { button, clock, count, h, iconButton, named, refill } from "./dom.js";
import { fitButton, modelFacts } from "./model_state.js";
import { colourOf, store } from "./store.js";

export function phaseList(element, { marks, index, duration, isSaved, isPending, onVisit, onRename, onRemove, onAccept, onClear }) {
  const guesses = marks.filter((mark) => mark.guessed).length;
  const scrolled = element.querySelector(".scroll")?.scrollTop ?? 0;
  const row = ({ phase, start, guessed }, at) => {
    const [isCurrent, name] = [at === index, phase ?? "end"];
    const tabindex = isCurrent ? 0 : -1;
    return h(".row", { "aria-current": isCurrent, is: { guessed } },
      h("button", { onclick: () => onVisit(at), ondblclick: () => onRename(at), tabindex, "data-key": `visit ${at}` },
        h("i.swatch", { style: { "--colour": colourOf(phase) } }), named(name), h("small", {}, clock(start))),
      h(".group", {},
        phase !== null && iconButton("pencil", `Rename ${name}`, () => onRename(at), { tabindex }),
        iconButton("cross", `Delete ${name}`, () => onRemove(at), { tabindex })));
  };
  refill(element, [marks, marks.map((mark) => colourOf(mark.phase)), index, isSaved, isPending, duration, modelFacts()], () => [
    h(".titlebar", {}, h("h3", {}, "Phases"),
      marks.length > 0 && button(isSaved ? "Clear" : "Dismiss", onClear, { is: { quiet: true } })),
    guesses > 0 && h(".offer", {},
      h("p", {}, isSaved ? `${count(guesses, "boundary is", "boundaries are")} still the model's guess.` : "The model suggests these."),
      button("Accept", onAccept, { key: "A", disabled: !duration, is: { primary: true } })),
    !marks.length && isPending && h(".offer", {}, h("span.spinner"), h("p", {}, "The model is looking for the boundaries…")),
    !marks.length && !isPending && store.model?.outdated &&
      h(".offer", {}, h("p", {}, "The model is behind the labels."), fitButton()),
    h(".scroll", {}, marks.map(row), !marks.length && h("ol.hint", {},
      h("li", {}, "Go to the frame where the task begins."),
      h("li", {}, "Press ", h("kbd", {}, "N"), " and name the phase."),
      h("li", {}, "Play on with ", h("kbd", {}, "Space"), ", and press ", h("kbd", {}, "N"), " where each next phase starts."),
      h("li", {}, "One labelled demonstration is enough to train."))),
  ]);
  element.querySelector(".scroll").scrollTop = scrolled;
  if (element.dataset.index !== String(index)) element.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  element.dataset.index = index;
}
