// The Label screen: mark where each phase starts in one clip.

import { get } from "./api.js";
import { ClipList } from "./clip_list.js";
import { askName, pickPhase, toast } from "./dialogs.js";
import { button, clamp, h, named, refill } from "./dom.js";
import { renamePhase, saveMarks, saveOutcome } from "./edits.js";
import * as edit from "./marks.js";
import { phaseList } from "./phase_list.js";
import { Player } from "./player.js";
import { clipNamed, colourOf, hasModel, store } from "./store.js";
import { Timeline } from "./timeline.js";

export class LabelScreen {
  #name = null;
  #edition = null;
  #dragged = null; // the marks as they are while a boundary is held
  #suggestion = {};
  #player = new Player(() => this.#onTime());
  #timeline = new Timeline((index, time) => this.#press(index, time));
  #clips = new ClipList((name) => this.enter(name));
  #title = h(".titlebar");
  #overlay = h(".overlay");
  #actions = h(".group.grow");
  #side = h("aside.phase-list", { "aria-label": "Phases of this clip" });
  element = h(".screen.label", {}, this.#clips.element,
    h(".stage", {}, this.#title, h(".viewer", {}, this.#player.picture.element, this.#overlay)),
    this.#side,
    h(".dock", {}, h(".toolbar", {}, this.#player.controls, this.#actions, this.#timeline.zoomButtons), this.#timeline.element));

  keys = [
    ["N", "Start the next phase here", { n: () => this.#start(this.#next) }],
    ["P", "Start any phase here", { p: () => this.#start() }],
    ["E", "The task ends here", { e: () => this.#start(null) }],
    ["A", "Accept the model's boundaries", { a: () => this.#save(edit.accepted(this.#marks)) }],
    ["↑ ↓", "Previous or next boundary", { ArrowUp: () => this.#visit(-1), ArrowDown: () => this.#visit(1) }],
    [", .", "Move this phase's start by a frame", { ",": () => this.#nudge(-1), ".": () => this.#nudge(1) }],
    ["M", "Move the nearest boundary here", { m: () => this.#fetchNearest() }],
    ["R", "Rename this phase", { r: () => this.#rename(this.#index), F2: () => this.#rename(this.#index) }],
    ["Delete", "Delete this phase's start", { Delete: () => this.#remove(this.#index), Backspace: () => this.#remove(this.#index) }],
    ["[ ]", "Previous or next change of a signal", { "[": () => this.#toChange(-1), "]": () => this.#toChange(1) }],
    ["S", "Snap to signals, or not", { s: () => this.#toggleSnapping() }],
    ["X", "Exclude the clip, or include it", { x: () => this.#toggleExcluded() }],
    ...this.#player.keys, ...this.#timeline.keys, ...this.#clips.keys,
  ];

  get #clip() {
    return clipNamed(this.#name);
  }

  get #marks() {
    const own = this.#clip.marks;
    return this.#dragged ?? (own.length || this.#suggestion.name !== this.#name ? own : this.#suggestion.marks ?? []);
  }

  get #index() {
    return edit.indexAt(this.#marks, this.#player.time + 0.001);
  }

  get #next() {
    return edit.nextPhase(this.#marks, this.#player.time, store.task.phases);
  }

  async enter(name) {
    const time = name && name !== this.#name ? 0 : this.#player.time;
    const clip = clipNamed(name ?? this.#name) ?? clipNamed(this.#clips.names[0]) ?? store.task.clips[0];
    [this.#name, this.#edition] = [clip.name, clip.edition];
    history.replaceState(null, "", `#label/${encodeURIComponent(this.#name)}`);
    const opening = this.#player.open(this.#name, time);
    this.update();
    if (!(await opening)) return;
    this.update();
    await this.#player.footage.loadSignals().catch((error) => toast(error.message));
    this.update();
  }

  leave() {
    this.#player.close();
  }

  update() {
    const clip = this.#clip;
    if (clip?.edition !== this.#edition) return this.enter();
    this.#suggest();
    this.#clips.show(this.#name);
    const excluded = clip.outcome?.result === "exclude";
    refill(this.#title, [clip.name, excluded], () => [
      h("h2", {}, named(clip.name)),
      button(excluded ? "Include" : "Exclude", () => this.#toggleExcluded(), { key: "X", is: { quiet: !excluded } }),
    ]);
    this.#drawn = null;
    this.#onTime();
  }

  #drawn = null; // the phase that was current when the marks were last drawn

  #onTime() {
    const [{ footage, time }, marks, index, next] = [this.#player, this.#marks, this.#index, this.#next];
    if (this.#drawn?.index !== index || this.#drawn.footage !== footage) {
      this.#drawn = { index, footage };
      this.#timeline.show(footage, marks, { selected: index });
      phaseList(this.#side, {
        marks, index, duration: footage?.duration, isSaved: this.#clip.marks.length > 0,
        isPending: this.#suggestion.model && !this.#suggestion.marks,
        onVisit: (at) => this.#seekMark(at), onRename: (at) => this.#rename(at), onRemove: (at) => this.#remove(at),
        onAccept: () => this.#save(edit.accepted(this.#marks)), onClear: () => this.#clear(),
      });
    }
    this.#timeline.setTime(time);
    const phase = footage && marks[index]?.phase;
    refill(this.#overlay, [phase, phase && colourOf(phase)], () =>
      phase && h("span.tag.cut", { style: { "--colour": colourOf(phase) } }, phase));
    const [disabled, canSnap] = [!footage, footage?.changes.length > 0];
    refill(this.#actions, [next, disabled, canSnap, this.#timeline.snapping], () => [
      button(next ? `Start “${next}”` : "Start a phase…", () => this.#start(this.#next),
        { key: "N", disabled, "data-key": "next", is: { primary: true, next: true } }),
      next && button("Other…", () => this.#start(), { key: "P", disabled }),
      button("End", () => this.#start(null), { key: "E", disabled }),
      canSnap && button("Snap", () => this.#toggleSnapping(), { key: "S", "aria-pressed": this.#timeline.snapping }),
    ]);
  }

  async #suggest() {
    const [name, model] = [this.#name, hasModel() ? store.model.revision : null];
    if (this.#clip.marks.length || (this.#suggestion.name === name && this.#suggestion.model === model)) return;
    const suggestion = (this.#suggestion = { name, model });
    if (!model) return;
    const marks = await get("suggestion", { clip: name }).catch(() => []); // the player tells the cause
    suggestion.marks ??= marks;
    if (this.element.isConnected) this.update();
  }

  /** A function that saves a change to the clip as it is now, whatever happens meanwhile. */
  #saver() {
    const { name, marks } = this.#clip;
    const model = hasModel() ? store.model.revision : null;
    return (after) => {
      if (!after.length) this.#suggestion = { name, model, marks: [] };
      if (JSON.stringify(after) === JSON.stringify(marks)) this.update();
      else saveMarks([{ clip: name, before: marks, after }]);
    };
  }

  #save(marks) {
    if (this.#player.footage) this.#saver()(marks);
  }

  #clear() {
    this.#saver()([]);
  }

  /** With no phase given, ask for one. Null is the end. */
  async #start(phase) {
    const [{ footage, time, playing }, marks, save] = [this.#player, this.#marks, this.#saver()];
    if (!footage) return;
    if (phase === null && !(marks[0]?.start < time)) return toast("Start a phase before the end.");
    if (phase === undefined) {
      this.#player.pause();
      const names = new Set([...store.task.phases, ...marks.flatMap((mark) => mark.phase ?? [])]);
      const picked = await pickPhase("Which phase starts here?", [...names], colourOf);
      if (playing) this.#player.play();
      if (picked === null) return;
      phase = picked.toLowerCase() === "end" ? null : picked;
    }
    save(edit.withMark(marks, phase, time));
  }

  #press(index, time) {
    if (index < 0) {
      this.#player.seek(time);
      return { move: (to) => this.#player.seek(to) };
    }
    const [marks, save] = [this.#marks, this.#saver()];
    this.#seekMark(index);
    return {
      move: (to) => {
        this.#dragged = edit.placed(edit.moved(marks, index, to, this.#player.footage), index);
        this.#drawn = null;
        this.#seekMark(index);
      },
      drop: () => {
        const dragged = this.#dragged;
        this.#dragged = null;
        if (dragged) save(dragged);
      },
    };
  }

  #move(index, time) {
    this.#save(edit.placed(edit.moved(this.#marks, index, time, this.#player.footage), index));
    this.#seekMark(index);
  }

  #nudge(frames) {
    const [{ footage }, index] = [this.#player, this.#index];
    if (footage && index >= 0) this.#move(index, footage.step(this.#firstFrameOf(index), frames));
  }

  #fetchNearest() {
    const gaps = this.#marks.map((mark) => Math.abs(mark.start - this.#player.time));
    if (this.#player.footage && gaps.length) this.#move(gaps.indexOf(Math.min(...gaps)), this.#player.time);
  }

  #firstFrameOf(index) {
    const { footage } = this.#player;
    return footage.stamps[Math.min(footage.firstFrom(this.#marks[index].start), footage.stamps.length - 1)];
  }

  #seekMark(index) {
    this.#player.pause();
    if (this.#player.footage) this.#player.seek(this.#firstFrameOf(index));
  }

  #visit(direction) {
    const index = this.#index;
    if (!this.#player.footage || !this.#marks.length) return;
    const isPastStart = index >= 0 && this.#firstFrameOf(index) < this.#player.time;
    this.#seekMark(clamp(direction < 0 && isPastStart ? index : index + direction, 0, this.#marks.length - 1));
  }

  async #rename(index) {
    const [marks, save] = [this.#marks, this.#saver()];
    if (!marks[index]?.phase) return;
    this.#player.pause();
    const answer = await askName(marks[index].phase);
    if (answer?.everywhere) renamePhase(marks[index].phase, answer.name);
    else if (answer) save(edit.renamed(marks, index, answer.name));
  }

  #remove(index) {
    if (index >= 0) this.#saver()(edit.without(this.#marks, index));
  }

  #toChange(direction) {
    if (this.#player.footage) this.#player.seek(this.#player.footage.nextChange(this.#player.time, direction));
  }

  #toggleSnapping() {
    this.#timeline.snapping = !this.#timeline.snapping;
    this.update();
  }

  #toggleExcluded() {
    saveOutcome(this.#clip, this.#clip.outcome?.result === "exclude" ? null : { result: "exclude", at: null });
  }
}
