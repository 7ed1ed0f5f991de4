// The Check runs screen: how each run ended, and any moment of it beside the demonstration.

import { get, sleep } from "./api.js";
import { button, clock, count, fill, h, lastAtMost, named, refill } from "./dom.js";
import { saveOutcome } from "./edits.js";
import { indexAt } from "./marks.js";
import { modelFacts, modelNotice, withoutModel } from "./model_state.js";
import { Picture } from "./picture.js";
import { Player } from "./player.js";
import { cells, faultText, needsLook } from "./run_row.js";
import { clipNamed, colourOf, hasModel, shortName, store } from "./store.js";
import { Timeline } from "./timeline.js";

const POLL_MILLISECONDS = 1000;
const LEAD_IN_SECONDS = 1;
const COLUMNS = ["Run", "The model says", "Fault", "Progress", "You say"];

export class RunsScreen {
  #runs = new Map(); // what the model says of each, as far as it has come
  #asked = null; // the model and clips that `#runs` is being fetched for
  #rows = new Map();
  #name = null;
  #match = null; // the demonstration's time at each moment of the open run
  #onlyDoubtful = false;

  #player = new Player(() => this.#onTime());
  #timeline = new Timeline((_, time) => {
    this.#player.seek(time);
    return { move: (to) => this.#player.seek(to) };
  });
  #demonstration = new Picture();
  #captions = [h(".caption"), h(".caption")];
  #overlay = h(".overlay");
  #summary = h(".titlebar");
  #notice = h(".notices");
  #body = h("tbody");
  #actions = h(".group.grow");
  #work = h(".runs", {},
    h(".stage", {}, this.#summary, this.#notice, h(".scroll", {}, h("table", {},
      h("thead", {}, h("tr", {}, COLUMNS.map((title) => h("th", { scope: "col" }, title)))), this.#body))),
    h(".pair", {},
      h("figure", {}, h(".viewer", {}, this.#player.picture.element, this.#overlay), this.#captions[0]),
      h("figure", {}, this.#demonstration.element, this.#captions[1])),
    h(".dock", {}, h(".toolbar", {}, this.#player.controls, this.#actions), this.#timeline.element));
  #instead = h(".screen");
  element = h(".screen", {}, this.#work, this.#instead);

  keys = [
    ["↑ ↓", "Previous or next run", { ArrowUp: () => this.#turn(-1), ArrowDown: () => this.#turn(1) }],
    ["Y", "It succeeded", { y: () => this.#mark(this.#name, "succeeded") }],
    ["N", "It failed", { n: () => this.#mark(this.#name, "failed") }],
    ["H", "It failed, and went wrong here", { h: () => this.#failHere() }],
    ["X", "Exclude the run, or include it", { x: () => this.#mark(this.#name, "exclude") }],
    ["]", "Play the next fault", { "]": () => this.#nextFault() }],
    ["O", "Only runs that need a look, or all", { o: () => this.#filter(!this.#onlyDoubtful) }],
    ...this.#player.keys, ...this.#timeline.keys,
  ];

  enter() {
    this.update();
  }

  leave() {
    this.#player.close();
    this.#asked = this.#name = null;
  }

  get #clips() {
    return store.task.clips.filter((clip) => clip.view === "ego");
  }

  get #listed() {
    return this.#clips.filter((clip) => !this.#onlyDoubtful || clip.name === this.#name || needsLook(clip, this.#runs.get(clip.name)));
  }

  update() {
    [this.#work.hidden, this.#instead.hidden] = [!hasModel(), hasModel()];
    if (!hasModel()) {
      this.leave();
      return refill(this.#instead, modelFacts(), withoutModel);
    }
    this.#fetch();
    if (!clipNamed(this.#name) && this.#clips.length) return this.#open(this.#clips[0].name, 0);
    refill(this.#notice, modelFacts(), modelNotice);
    this.#drawSummary();
    const rows = this.#listed.map((clip) => this.#row(clip));
    refill(this.#body, this.#listed.map((clip) => clip.name), () => rows);
    this.#timeline.show(this.#player.footage, this.#runs.get(this.#name)?.marks ?? [], { only: true });
    const { result, at } = clipNamed(this.#name)?.outcome ?? {};
    const mark = (text, key, wanted) =>
      button(text, () => this.#mark(this.#name, wanted), { key, "aria-pressed": result === wanted, "data-key": wanted, is: { [wanted]: true } });
    refill(this.#actions, [result, at], () => [
      mark("Succeeded", "Y", "succeeded"), mark(result === "failed" && at != null ? `Failed at ${clock(at, 1)}` : "Failed", "N", "failed"),
      button("Failed here", () => this.#failHere(), { key: "H" }), mark("Exclude", "X", "exclude"),
    ]);
    this.#onTime();
  }

  async #fetch() {
    const facts = JSON.stringify([store.model.files, this.#clips.map((clip) => clip.edition)]);
    if (this.#asked?.facts === facts) return;
    const asked = (this.#asked = { facts });
    for (let isFirst = true, pending = true; pending; isFirst = false) {
      if (!isFirst) await sleep(POLL_MILLISECONDS);
      const answer = await get("runs").catch(() => null); // the banner tells of a lost server
      if (this.#asked !== asked) return;
      if (!answer) continue;
      const known = isFirst ? new Map() : this.#runs;
      this.#runs = new Map(Object.entries(answer.runs).map(([name, run]) => [name, known.get(name) ?? run]));
      pending = answer.pending;
      if (isFirst && this.#name) this.#fetchMatch(this.#name);
      this.update();
    }
  }

  async #fetchMatch(name) {
    const match = await get("match", { clip: name }).catch(() => ({}));
    if (this.#name !== name) return;
    this.#match = match;
    this.#onTime();
  }

  #drawSummary() {
    const runs = this.#clips.flatMap((clip) => this.#runs.get(clip.name) ?? []);
    const [all, ended] = [this.#clips.length, runs.filter((run) => run.done).length];
    const doubtful = this.#clips.filter((clip) => needsLook(clip, this.#runs.get(clip.name))).length;
    refill(this.#summary, [all, runs.length, ended, doubtful, this.#onlyDoubtful], () => [
      h("h2.group", {}, runs.length < all
        ? [h("span.spinner"), `Following the runs: ${runs.length} of ${all}`] : `${ended} of ${count(all, "run")} ended done`),
      h(".segmented", { role: "group", "aria-label": "Which runs" },
        button("All", () => this.#filter(false), { "aria-pressed": !this.#onlyDoubtful }),
        button(`Need a look: ${doubtful}`, () => this.#filter(true), { "aria-pressed": this.#onlyDoubtful, key: "O", "data-key": "doubtful" })),
    ]);
  }

  #row(clip) {
    const [{ name }, run] = [clip, this.#runs.get(clip.name)];
    if (!this.#rows.has(name)) this.#rows.set(name, { element: h("tr", { onclick: () => this.#open(name, 0, true) }) });
    const row = this.#rows.get(name);
    if (!row.element.firstChild || row.run !== run || row.result !== clip.outcome?.result) {
      Object.assign(row, { run, result: clip.outcome?.result });
      fill(row.element, cells(clip, run, { onOpen: (time) => this.#open(name, time, true), onMark: (result) => this.#mark(name, result) }));
      row.element.classList.toggle("excluded", row.result === "exclude");
    }
    row.element.ariaCurrent = name === this.#name;
    return row.element;
  }

  async #open(name, time, play = false) {
    if (name === this.#name && this.#player.footage) this.#player.seek(time);
    else {
      [this.#name, this.#match] = [name, null];
      const opening = this.#player.open(name, time);
      this.#fetchMatch(name);
      this.update();
      this.#rows.get(name).element.scrollIntoView({ block: "nearest" });
      if (!(await opening)) return;
      this.update();
    }
    if (play) this.#player.play();
  }

  #onTime() {
    const [{ time, footage }, name, match, run] = [this.#player, this.#name, this.#match, this.#runs.get(this.#name)];
    if (!name) return;
    const at = footage && match?.stamps ? match.times[lastAtMost(match.stamps, time)] : null;
    if (at === null) this.#demonstration.say(footage && match ? "No moment of a demonstration matches." : "");
    else this.#demonstration.show(match.demonstration, at);
    this.#timeline.setTime(time);
    const phase = footage && run?.marks?.[indexAt(run.marks, time)]?.phase;
    const fault = footage && run?.faults?.findLast((one) => one.at <= time);
    refill(this.#overlay, [phase, fault], () => [
      phase && h("span.tag.cut", { style: { "--colour": colourOf(phase) } }, phase),
      fault && h("span.tag.cut.alarm", { is: { cleared: fault.cleared } }, faultText(fault)),
    ]);
    [["Robot", name], ["Demonstration", match?.demonstration]].forEach(([kind, clip], side) =>
      refill(this.#captions[side], [clip], () => [h("b", {}, kind), clip && named(shortName(clip), clip)]));
  }

  #turn(direction) {
    const next = this.#name && this.#listed[this.#listed.findIndex((clip) => clip.name === this.#name) + direction];
    if (next) this.#open(next.name, 0);
  }

  #nextFault() {
    const starts = (this.#runs.get(this.#name)?.faults ?? []).map(({ at }) => at - LEAD_IN_SECONDS);
    if (starts.length) this.#open(this.#name, starts.find((start) => start > this.#player.time) ?? starts[0], true);
  }

  #filter(onlyDoubtful) {
    this.#onlyDoubtful = onlyDoubtful;
    this.update();
  }

  /** Marking a run as what it is already takes the mark away. */
  #mark(name, result) {
    const clip = clipNamed(name);
    if (clip) saveOutcome(clip, clip.outcome?.result === result ? null : { result, at: null });
  }

  #failHere() {
    if (this.#player.footage) saveOutcome(clipNamed(this.#name), { result: "failed", at: this.#player.time });
  }
}
