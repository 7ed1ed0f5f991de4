// Play and step through one clip, frame by frame.

import { clock, h, iconButton, refill } from "./dom.js";
import { Footage } from "./footage.js";
import { Picture, prefetch } from "./picture.js";

const SPEEDS = [0.25, 0.5, 1, 2, 4];

export class Player {
  picture = new Picture({ hurry: true, onDraw: () => this.#fetchAhead() });
  footage = null;
  time = 0;
  playing = false;
  #speed = 1;
  #opening;
  #animation;
  #position = 0; // between frames too, while playing
  #buttons = h(".group");
  #time = h("output.time", { "aria-live": "off" });
  #frame = h("small.frame");
  controls = h(".group", {}, this.#buttons, this.#time, this.#frame);

  /** `onTime` hears of every frame that is moved to. */
  constructor(onTime) {
    this.onTime = onTime;
    this.#drawButtons();
  }

  keys = [
    ["Space", "Play or pause", { " ": () => this.toggle() }],
    ["← →", "One frame back or on", { ArrowLeft: () => this.step(-1), ArrowRight: () => this.step(1) }],
    ["Shift ← →", "One second back or on", {
      "Shift+ArrowLeft": () => this.seek(this.time - 1),
      "Shift+ArrowRight": () => this.seek(this.time + 1),
    }],
    ["Home End", "First or last frame", { Home: () => this.seek(0), End: () => this.seek(Infinity) }],
    ["< >", "Play slower or faster", { "<": () => this.#changeSpeed(-1), ">": () => this.#changeSpeed(1) }],
  ];

  /** Tells whether the clip is now on screen. If it cannot be read, the cause is. */
  async open(name, time = 0) {
    this.close();
    const opening = (this.#opening = {});
    const wanted = () => this.#opening === opening;
    try {
      const footage = await Footage.open(name, wanted, (read) => this.picture.say(`Reading the clip… ${clock(read, 0)}`));
      if (!footage) return false;
      this.footage = footage;
      this.seek(time);
      return true;
    } catch (error) {
      if (wanted()) this.picture.say(error.message);
      return false;
    }
  }

  close() {
    this.pause();
    this.footage = this.#opening = null;
    this.picture.say("");
    this.#time.textContent = this.#frame.textContent = "";
  }

  seek(time) {
    if (!this.footage) return;
    this.#position = Math.max(0, Math.min(time, this.footage.last));
    this.#show(this.footage.step(this.#position, 0));
  }

  step(frames) {
    this.pause();
    if (this.footage) this.seek(this.footage.step(this.time, frames));
  }

  toggle() {
    if (this.playing) this.pause();
    else this.play();
  }

  play() {
    if (!this.footage || this.playing) return;
    if (this.time >= this.footage.last) this.seek(0);
    this.playing = true;
    this.#drawButtons();
    let before;
    const advance = (now) => {
      this.#position += ((now - (before ?? now)) / 1000) * this.#speed;
      before = now;
      const time = this.footage.step(this.#position, 0);
      if (time !== this.time) this.#show(time);
      if (time >= this.footage.last) this.pause();
      else this.#animation = requestAnimationFrame(advance);
    };
    this.#animation = requestAnimationFrame(advance);
  }

  pause() {
    cancelAnimationFrame(this.#animation);
    this.playing = false;
    this.#drawButtons();
  }

  #show(time) {
    const { footage } = this;
    this.time = time;
    this.picture.show(footage.name, time);
    this.#time.textContent = clock(time);
    this.#frame.textContent = `frame ${footage.indexAt(time) + 1} of ${footage.stamps.length}`;
    this.onTime(time);
  }

  #fetchAhead() {
    const stride = Math.max(1, Math.round(this.#speed));
    for (const frames of this.playing ? [stride, 2 * stride, 3 * stride] : [1, -1]) {
      prefetch(this.footage.name, this.footage.step(this.time, frames), this.picture.options);
    }
  }

  #changeSpeed(step) {
    this.#speed = SPEEDS[SPEEDS.indexOf(this.#speed) + step] ?? this.#speed;
    this.#drawButtons();
  }

  #drawButtons() {
    const cycle = () => this.#changeSpeed(this.#speed === SPEEDS.at(-1) ? 1 - SPEEDS.length : 1);
    refill(this.#buttons, [this.playing, this.#speed], () => [
      iconButton("back", "One frame back", () => this.step(-1)),
      iconButton(this.playing ? "pause" : "play", this.playing ? "Pause" : "Play", () => this.toggle(), { "data-key": "play" }),
      iconButton("forward", "One frame on", () => this.step(1)),
      h("button.speed", { title: "Speed", "data-key": "speed", onclick: cycle }, `${this.#speed}×`),
    ]);
  }
}
