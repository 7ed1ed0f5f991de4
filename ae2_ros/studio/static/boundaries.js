// The Check boundaries screen: a demonstration's frame beside that moment in every robot run.

import { changesFor, crossings, isPlaced, markOf, movedTo } from "./correction.js";
import { toast } from "./dialogs.js";
import { button, chip, clock, fill, h, icon, named, placeholder, refill } from "./dom.js";
import { saveMarks } from "./edits.js";
import { Footage } from "./footage.js";
import { fitButton, modelFacts, withoutModel } from "./model_state.js";
import { Picture } from "./picture.js";
import { colourOf, fit, hasModel, shortName, store } from "./store.js";
import { Tiles } from "./tiles.js";
import { Timeline } from "./timeline.js";

const REPLAY_SECONDS = 1; // on each side of the boundary
const keyOf = ({ before, after }) => `${before} ${after}`;

export class BoundariesScreen {
  #model = null; // the answer of the server that is on screen
  #order = []; // of the boundaries' keys; it holds while the user goes through them
  #boundary = null;
  #crossings = [];
  #chosen = null;
  #footage = null;
  #time = 0; // where the chosen crossing is now
  #alone = false;
  #busy = false;
  #replay = { offset: 0 };

  #list = h("aside.joins", { "aria-label": "Boundaries" });
  #title = h(".titlebar");
  #demonstration = new Picture();
  #run = new Picture({ onDraw: (aspect) => this.#tiles.element.style.setProperty("--aspect", Math.max(aspect, 1)) });
  #captions = [h(".caption"), h(".caption")];
  #tiles = new Tiles();
  #timeline = new Timeline((index, time) => {
    if (index < 0) this.#moveTo(time);
    return { move: (to) => this.#moveTo(to) };
  });
  #toolbar = h(".toolbar");
  #work = h(".boundaries", {}, this.#list,
    h(".stage", {}, this.#title, h(".compare", {},
      h(".pair", {}, h("figure", {}, this.#demonstration.element, this.#captions[0]), h("figure", {}, this.#run.element, this.#captions[1])),
      this.#tiles.element)),
    h(".dock", {}, this.#toolbar, this.#timeline.element));
  #instead = h(".screen");
  element = h(".screen", {}, this.#work, this.#instead);

  keys = [
    ["← →", "Move the boundary by a frame", { ArrowLeft: () => this.#step(-1), ArrowRight: () => this.#step(1) }],
    ["Shift ← →", "Move it by a second", {
      "Shift+ArrowLeft": () => this.#moveTo(this.#time - 1),
      "Shift+ArrowRight": () => this.#moveTo(this.#time + 1),
    }],
    ["[ ]", "Move it to a change of a signal", { "[": () => this.#toChange(-1), "]": () => this.#toChange(1) }],
    ["A", "Accept, and fit the model again", { a: () => this.#accept() }],
    ["Esc", "Put it back", { Escape: () => this.#choose(this.#chosen) }],
    ["Space", "Replay the seconds around it", { " ": () => this.#play() }],
    ["↑ ↓", "Previous or next boundary", { ArrowUp: () => this.#turn(-1), ArrowDown: () => this.#turn(1) }],
    ["PgUp PgDn", "Previous or next run", { PageUp: () => this.#chooseNext(-1), PageDown: () => this.#chooseNext(1) }],
    ["O", "Move only this run, or all", { o: () => this.#setAlone(!this.#alone) }],
    ["L", "Open this run on the Label screen", { l: () => this.#toLabels() }],
    ...this.#timeline.keys,
  ];

  enter() {
    [this.#model, this.#order, this.#boundary] = [null, [], null];
    this.update();
  }

  leave() {
    [this.#chosen, this.#footage, this.#replay] = [null, null, { offset: 0 }];
  }

  update() {
    if (this.#busy) return;
    const isReady = hasModel() && !store.model.outdated && store.model.boundaries.length > 0;
    [this.#work.hidden, this.#instead.hidden] = [!isReady, isReady];
    if (!isReady) {
      this.leave();
      this.#model = null;
      return refill(this.#instead, modelFacts(), instead);
    }
    if (this.#model?.revision === store.model.revision) return;
    const { boundaries } = (this.#model = store.model);
    const keys = boundaries.toSorted((one, other) => other.doubt - one.doubt).map(keyOf);
    this.#order = [...new Set([...this.#order.filter((key) => keys.includes(key)), ...keys])];
    const same = this.#boundary && this.#all.find((boundary) => keyOf(boundary) === keyOf(this.#boundary));
    this.#open(same ?? this.#all.find((boundary) => !this.#isChecked(boundary)) ?? this.#all[0]);
  }

  get #all() {
    return this.#order.map((key) => this.#model.boundaries.find((boundary) => keyOf(boundary) === key));
  }

  #isChecked(boundary) {
    return crossings(boundary, this.#model.runs).some(isPlaced);
  }

  #open(boundary) {
    if (this.#busy) return;
    const all = crossings(boundary, this.#model.runs);
    const own = all.filter(({ run }) => run.clip === boundary.lead);
    [this.#boundary, this.#crossings] = [boundary, [...new Set([...own, ...all])]];
    const names = [boundary.before, boundary.after].map((step) => this.#model.phases[step] ?? null);
    const [before, after] = names.map((name) => h("span.tag.cut", { title: name, style: { "--colour": colourOf(name) } }, name ?? "end"));
    fill(this.#title, h("h2.join", {}, before, "→", after), h("small", {}, "Move the boundary until the run shows the demonstration's moment."));
    this.#drawList();
    this.#tiles.show(this.#crossings, (crossing) => this.#choose(crossing));
    this.#alone = false;
    this.#choose(this.#crossings[0] ?? null, true);
  }

  async #choose(crossing, always = false) {
    if (this.#busy || !(crossing || always)) return;
    const known = this.#footage?.name === crossing?.run.clip ? this.#footage : null;
    [this.#chosen, this.#footage, this.#replay] = [crossing, known, { offset: 0 }];
    this.#time = crossing ? markOf(crossing).start : 0;
    this.#draw();
    if (!crossing) return;
    try {
      const footage = known ?? (await Footage.open(crossing.run.clip, () => this.#chosen === crossing));
      if (!footage) return;
      this.#footage = footage;
      this.#draw();
      const { run: { marks }, index } = crossing;
      const [from, to] = [marks[index - 1].start, marks[index + 1]?.start ?? footage.duration];
      const margin = Math.max((to - from) / 2, footage.duration / 12);
      this.#timeline.view(from - margin, to - from + 2 * margin);
      if (!known) await footage.loadSignals();
      this.#draw();
    } catch (error) {
      toast(error.message);
    }
  }

  #moveTo(time) {
    if (!this.#footage || this.#busy) return;
    const { run, index } = this.#chosen;
    this.#time = movedTo(run.marks, index, time, this.#footage)[index].start;
    this.#replay = { offset: 0 };
    this.#draw();
  }

  #step(frames) {
    if (this.#footage) this.#moveTo(this.#footage.step(this.#time, frames));
  }

  #toChange(direction) {
    if (this.#footage) this.#moveTo(this.#footage.nextChange(this.#time, direction));
  }

  #turn(direction) {
    const next = this.#model && this.#all[this.#all.indexOf(this.#boundary) + direction];
    if (next) this.#open(next);
  }

  #chooseNext(direction) {
    if (this.#chosen) this.#choose(this.#crossings[this.#crossings.indexOf(this.#chosen) + direction]);
  }

  #setAlone(alone) {
    if (!this.#chosen || this.#busy) return;
    this.#alone = alone;
    this.#draw();
  }

  #toLabels() {
    if (this.#chosen) location.hash = `label/${encodeURIComponent(this.#chosen.run.clip)}`;
  }

  #play() {
    if (!this.#chosen) return;
    const [replay, started] = [(this.#replay = { offset: 0 }), performance.now()];
    const advance = () => {
      if (this.#replay !== replay) return;
      const offset = Math.round((performance.now() - started) / 50) / 20 - REPLAY_SECONDS;
      replay.offset = offset < REPLAY_SECONDS ? offset : 0;
      this.#draw();
      if (offset < REPLAY_SECONDS) setTimeout(advance, 50);
    };
    advance();
  }

  async #accept() {
    if (!this.#footage || this.#busy) return;
    const [boundary, alone] = [this.#boundary, this.#alone];
    this.#busy = true;
    this.#draw();
    const changes = await changesFor(this.#chosen, this.#time, this.#footage, alone ? [] : this.#crossings)
      .catch((error) => toast(error.message));
    const worked = changes && (await saveMarks(changes)) && (await fit());
    this.#busy = false;
    if (!this.element.isConnected) return;
    if (worked && !alone && hasModel()) {
      const at = this.#order.indexOf(keyOf(boundary));
      const isOpen = (other) => crossings(other, store.model.runs).length && !crossings(other, store.model.runs).some(isPlaced);
      this.#boundary = [...this.#all.slice(at), ...this.#all].find(isOpen) ?? boundary;
    }
    this.#model = null;
    this.update();
  }

  #drawList() {
    const all = this.#all;
    const checked = all.filter((boundary) => this.#isChecked(boundary));
    const scrolled = this.#list.querySelector(".scroll")?.scrollTop ?? 0;
    const name = (step) => h("span.group", {},
      h("i.swatch", { style: { "--colour": colourOf(this.#model.phases[step] ?? null) } }), named(this.#model.phases[step] ?? "end"));
    fill(this.#list,
      h(".titlebar", {}, h("h3", {}, "Doubtful first"), h("small", { id: "checked" }, `${checked.length} of ${all.length} checked`)),
      h(".scroll", {}, all.map((boundary) => {
        const isCurrent = boundary === this.#boundary;
        return h("button.row", {
          "aria-current": isCurrent, tabindex: isCurrent ? 0 : -1, "data-key": isCurrent ? "current" : keyOf(boundary),
          onclick: () => this.#open(boundary),
        }, h("span.names", {}, name(boundary.before), name(boundary.after)),
        checked.includes(boundary) ? icon("check") : boundary.unsure && chip("warn", "unsure"));
      })),
      checked.length === all.length && button("All checked: on to the runs", () => (location.hash = "runs"), { key: "4", is: { primary: true } }));
    this.#list.querySelector(".scroll").scrollTop = scrolled;
    this.#list.querySelector("[aria-current=true]").scrollIntoView({ block: "nearest" });
  }

  #draw() {
    const [chosen, footage, { offset }] = [this.#chosen, this.#footage, this.#replay];
    const shift = chosen ? this.#time - markOf(chosen).start : 0;
    const follows = (crossing) => crossing === chosen || !(this.#alone || isPlaced(crossing));
    this.#tiles.draw((crossing) => markOf(crossing).start + (follows(crossing) ? shift : 0) + offset, chosen);

    const { demonstration } = this.#boundary;
    const sides = [
      [this.#demonstration, "Demonstration", demonstration?.clip, demonstration?.at, "No demonstration shows this boundary."],
      [this.#run, "Robot", chosen?.run.clip, this.#time, "The model finds this boundary in no run. Label it in one."],
    ];
    sides.forEach(([picture, kind, clip, time, absence], side) => {
      if (clip) picture.show(clip, Math.max(0, Number((time + offset).toFixed(3))));
      else picture.say(absence);
      fill(this.#captions[side], h("b", {}, kind), clip && [named(shortName(clip), clip), h("small", {}, clock(time))]);
    });

    const marks = footage && (shift ? movedTo(chosen.run.marks, chosen.index, this.#time, footage) : chosen.run.marks);
    this.#timeline.show(footage, marks, { selected: chosen?.index, only: true });
    this.#timeline.setTime(this.#time);
    const disabled = !footage || this.#busy;
    refill(this.#toolbar, [shift, this.#alone, disabled, this.#busy], () => [
      h(".segmented", { role: "group", "aria-label": "What moves" },
        button("All runs", () => this.#setAlone(false), { "aria-pressed": !this.#alone, disabled }),
        button("Only this run", () => this.#setAlone(true), { "aria-pressed": this.#alone, key: "O", disabled })),
      button("Replay", () => this.#play(), { key: "Space", disabled }),
      this.#timeline.zoomButtons,
      h("output.time.grow", {}, shift ? `${shift > 0 ? "+" : "−"}${Math.abs(shift).toFixed(2)} s` : ""),
      shift !== 0 && button("Put back", () => this.#choose(this.#chosen), { key: "Esc", disabled }),
      button(this.#busy ? "Fitting…" : shift ? "Accept" : "It is right", () => this.#accept(),
        { key: "A", disabled, "data-key": "accept", is: { primary: true } }),
    ]);
  }
}

function instead() {
  if (!hasModel()) return withoutModel();
  if (!store.model.outdated) {
    return placeholder("The model has no boundaries", h("p", {}, "Label two or more phases in a demonstration."));
  }
  return placeholder("The model is behind the labels",
    h("p", {}, "Labels or outcomes have changed since it was fitted. Fitting it again takes seconds."), fitButton());
}
