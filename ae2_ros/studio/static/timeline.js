// A clip along time: ruler, phases with their boundaries, signals and the playhead.

import { clamp, clock, fill, h, iconButton, refill, svg } from "./dom.js";
import { colourOf } from "./store.js";

const TICK_SECONDS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800];
const TICK_PIXELS = 70;
const TICK_TEXT_PIXELS = 40;
const SNAP_PIXELS = 8;
const DRAG_PIXELS = 3;
const FEWEST_FRAMES = 20;

export class Timeline {
  snapping = true;
  #footage = null;
  #marks = [];
  #look = {};
  #time = 0;
  #from = 0;
  #span = 1;
  #held = false;
  #ruler = h(".ruler");
  #phases = h(".phases");
  #signals = h(".signals");
  #playhead = h(".playhead");
  #thumb = h(".thumb");
  #track = h(".track", {}, this.#ruler, this.#phases, this.#signals, this.#playhead);
  #overview = h(".overview", {}, this.#thumb);
  element = h(".timeline", {}, this.#track, this.#overview);
  zoomButtons = h(".group", {},
    iconButton("minus", "Zoom out", () => this.zoom(0.5)), iconButton("plus", "Zoom in", () => this.zoom(2)));

  keys = [["+ −", "Zoom the timeline", { "+": () => this.zoom(2), "=": () => this.zoom(2), "-": () => this.zoom(0.5) }]];

  /**
   * `onPress(index, time)` hears of a press on a boundary, or elsewhere with index -1. It gives
   * {move(time), drop()}, which follow the pointer.
   */
  constructor(onPress) {
    this.#track.addEventListener("pointerdown", (event) => {
      if (!this.#footage || event.button) return;
      const index = Number(event.target.closest(".handle")?.dataset.index ?? -1);
      const offset = index < 0 ? 0 : this.#marks[index].start - this.#timeAt(event);
      const timeAt = (at) => {
        const reach = this.snapping && !at.altKey ? (SNAP_PIXELS / this.#track.clientWidth) * this.#span : -1;
        return this.#footage.snap(this.#timeAt(at) + offset, reach);
      };
      const gesture = onPress(index, timeAt(event));
      this.#held = true;
      follow(this.#track, event, (at) => this.#footage && gesture.move(timeAt(at)), () => {
        this.#held = false;
        gesture.drop?.();
      });
    });
    this.#overview.addEventListener("pointerdown", (event) => {
      const centre = (at) => this.view(partOf(this.#overview, at) * this.#footage.duration - this.#span / 2, this.#span);
      centre(event);
      follow(this.#overview, event, centre);
    });
    this.#track.addEventListener("wheel", (event) => {
      event.preventDefault();
      const sideways = event.deltaX || (event.shiftKey ? event.deltaY : 0);
      if (sideways) this.view(this.#from + (sideways / this.#track.clientWidth) * this.#span, this.#span);
      else this.zoom(Math.exp(-event.deltaY / 300), this.#timeAt(event));
    }, { passive: false });
    new ResizeObserver(() => this.#draw()).observe(this.#track);
  }

  /** `look.selected` is a mark's index. With `look.only`, no other boundary has a handle. */
  show(footage, marks, look = {}) {
    const isNew = footage !== this.#footage;
    [this.#footage, this.#marks, this.#look] = [footage, marks, look];
    if (isNew && footage) this.view(0, footage.duration);
    else this.#draw();
  }

  setTime(time) {
    this.#time = time;
    const beyond = time - this.#inView(time);
    // Centring on a pointer that has left the timeline would carry it ever further away.
    if (beyond) this.view(this.#held ? this.#from + beyond : time - this.#span / 2, this.#span);
    this.#playhead.style.left = this.#left(time);
  }

  zoom(factor, around = this.#time) {
    const span = this.#allowed(this.#span / factor);
    this.view(around - ((around - this.#from) * span) / this.#span, span);
  }

  view(from, span) {
    if (!this.#footage) return;
    this.#span = this.#allowed(span);
    this.#from = clamp(from, 0, this.#footage.duration - this.#span);
    this.#draw();
  }

  #allowed(span) {
    const { duration = 1, period = 1 } = this.#footage ?? {};
    return Math.min(Math.max(span, FEWEST_FRAMES * period), duration);
  }

  #timeAt = (event) => this.#from + partOf(this.#track, event) * this.#span;
  #left = (time) => percent((time - this.#from) / this.#span);
  #inView = (time) => clamp(time, this.#from, this.#from + this.#span);

  #draw() {
    const footage = this.#footage;
    this.element.classList.toggle("blank", !footage);
    if (!footage) return;
    const tick = TICK_SECONDS.find((seconds) => (seconds / this.#span) * this.#track.clientWidth >= TICK_PIXELS) ?? 3600;
    const first = Math.ceil(this.#from / tick);
    const last = Math.floor((this.#from + this.#span * (1 - TICK_TEXT_PIXELS / this.#track.clientWidth)) / tick);
    const ticks = Array.from({ length: last - first + 1 }, (_, at) => (first + at) * tick);
    fill(this.#ruler, ticks.map((time) => h("span", { style: { left: this.#left(time) } }, clock(time, tick < 1 ? 1 : 0))));
    const facts = [this.#marks, this.#marks.map(({ phase }) => colourOf(phase)), this.#look, this.#from, this.#span, footage.duration];
    refill(this.#phases, facts, () => [this.#marks.map((_, index) => this.#segment(index)), this.#marks.map((_, index) => this.#handle(index))]);
    fill(this.#signals, footage.signals.map((signal) => this.#lane(signal)),
      this.snapping && footage.changes.filter((time) => time === this.#inView(time))
        .map((time) => h("i.change", { style: { left: this.#left(time) } })));
    this.#playhead.style.left = this.#left(this.#time);
    this.#overview.classList.toggle("whole", this.#span >= footage.duration);
    this.#thumb.style.left = percent(this.#from / footage.duration);
    this.#thumb.style.width = percent(this.#span / footage.duration);
  }

  #segment(index) {
    const { phase, start, guessed } = this.#marks[index];
    const [from, to] = [start, this.#marks[index + 1]?.start ?? this.#footage.duration].map(this.#inView);
    const style = { left: this.#left(from), width: percent((to - from) / this.#span), "--colour": colourOf(phase) };
    return to > from && h(".segment", { style, title: phase ?? "end", is: { guessed, end: phase === null } },
      h("span.cut", {}, phase ?? "end"));
  }

  #handle(index) {
    const { start } = this.#marks[index];
    const selected = index === this.#look.selected;
    return start === this.#inView(start) && (selected || !this.#look.only) &&
      h(".handle", { style: { left: this.#left(start) }, "data-index": index, is: { selected } });
  }

  /** `lines` are [times, values], with values from 0 to 1. */
  #lane({ name, lines }) {
    const box = { viewBox: `${this.#from} -0.1 ${this.#span} 1.2`, preserveAspectRatio: "none", "aria-hidden": true };
    const points = ([times, values]) => times.map((time, at) => `${time},${1 - values[at]}`).join(" ");
    return h(".lane", { is: { several: lines.length > 1 } },
      svg("svg", box, lines.map((line) => svg("polyline", { points: (line.points ??= points(line)) }))),
      h("small", {}, name));
  }
}

const percent = (part) => `${100 * part}%`;

function partOf(element, event) {
  const { left, width } = element.getBoundingClientRect();
  return (event.clientX - left) / width;
}

/** Follow the pointer until it is let go. A press that hardly moves is no drag. */
function follow(element, press, move, drop = () => {}) {
  const listening = new AbortController();
  let dragging = false;
  element.setPointerCapture(press.pointerId);
  element.addEventListener("pointermove", (event) => {
    dragging ||= Math.abs(event.clientX - press.clientX) >= DRAG_PIXELS;
    if (dragging) move(event);
  }, { signal: listening.signal });
  element.addEventListener("lostpointercapture", () => {
    listening.abort();
    drop();
  }, { signal: listening.signal });
}
