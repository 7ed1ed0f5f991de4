// The task's clips by group, with how far each is labelled.

import { chip, h, icon, named, refill } from "./dom.js";
import { shortName, store } from "./store.js";

const GROUPS = [
  ["train", "exo", "Demonstrations"],
  ["train", "ego", "Robot runs"],
  ["val", "exo", "Validation demonstrations"],
  ["val", "ego", "Validation runs"],
  ["test", "exo", "Test demonstrations"],
  ["test", "ego", "Test runs"],
];

export class ClipList {
  #current = null;
  #list = h(".scroll");
  #filter = h("input", {
    type: "search", placeholder: "Filter clips", "aria-label": "Filter clips",
    oninput: () => this.show(this.#current),
    onkeydown: (event) => {
      if (event.key === "Enter" && this.names.length) this.onOpen(this.names[0]);
      if (event.key === "Enter" || event.key === "Escape") this.#filter.blur();
    },
  });
  element = h("aside.clips", { "aria-label": "Clips" }, this.#filter, this.#list);

  keys = [
    ["PgUp PgDn", "Previous or next clip", { PageUp: () => this.#step(-1), PageDown: () => this.#step(1) }],
    ["/", "Filter the clips", { "/": () => this.#filter.focus() }],
  ];

  constructor(onOpen) {
    this.onOpen = onOpen;
  }

  get #groups() {
    const typed = this.#filter.value.toLowerCase();
    const clips = store.task.clips.filter((clip) => clip.name.toLowerCase().includes(typed));
    return GROUPS.map(([split, view, title]) => [title, clips.filter((clip) => clip.split === split && clip.view === view)])
      .filter(([, members]) => members.length);
  }

  get names() {
    return this.#groups.flatMap(([, clips]) => clips.map((clip) => clip.name));
  }

  #step(direction) {
    const next = this.names[this.names.indexOf(this.#current) + direction];
    if (next) this.onOpen(next);
  }

  show(current) {
    const groups = this.#groups.map(([title, clips]) => [title, clips.map((clip) => [clip.name, stateOf(clip)])]);
    refill(this.#list, [current, groups], () => [
      groups.map(([title, rows]) => [
        h("h3", {}, title, h("small", {}, String(rows.length))),
        rows.map(([name, state]) => this.#row(name, state, name === current)),
      ]),
      !groups.length && h("p.hint", {}, "No clip has that in its name."),
    ]);
    if (current !== this.#current) this.#list.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
    this.#current = current;
  }

  #row(name, state, isCurrent) {
    const badge = state === "labelled" ? icon("check") : state && chip(state === "unreadable" ? "bad" : "plain", state);
    return h("button.row", {
      "aria-current": isCurrent, "aria-label": `${name} ${state}`, tabindex: isCurrent ? 0 : -1,
      "data-key": isCurrent ? "current" : name, is: { excluded: state === "excluded" }, onclick: () => this.onOpen(name),
    }, named(shortName(name), name), badge);
  }
}

function stateOf({ problem, outcome, marks }) {
  if (outcome?.result === "exclude") return "excluded";
  if (problem) return "unreadable";
  if (!marks.length) return "";
  return marks.slice(1).some((mark) => mark.guessed && mark.phase !== null) ? "in part" : "labelled";
}
