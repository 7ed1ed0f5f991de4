// A clip's frame times and signals.

import { get, sleep } from "./api.js";
import { clamp, lastAtMost } from "./dom.js";

const RETRY_MILLISECONDS = 200;
const ROUNDING = 0.001; // times are written to the millisecond

export class Footage {
  signals = [];
  changes = [];

  constructor(name, stamps) {
    this.name = name;
    this.stamps = stamps;
    this.last = stamps.at(-1);
    this.period = stamps.length > 1 ? this.last / (stamps.length - 1) : 1;
    this.duration = this.last + this.period;
  }

  /** Gives null once `wanted()` is false. `onProgress` hears how many seconds have been read. */
  static async open(name, wanted, onProgress = () => {}) {
    for (;;) {
      const { stamps, read } = await get("clip", { clip: name });
      if (!wanted()) return null;
      if (stamps) return new Footage(name, stamps);
      onProgress(read);
      await sleep(RETRY_MILLISECONDS);
    }
  }

  async loadSignals() {
    const { signals, changes } = await get("signals", { clip: this.name });
    this.signals = signals;
    this.changes = [...new Set(changes.map((time) => this.nearest(time)))];
  }

  indexAt(time) {
    return lastAtMost(this.stamps, time + ROUNDING / 2);
  }

  /** The index of the first frame of a phase that starts at `time`. */
  firstFrom(time) {
    const index = this.indexAt(time);
    return this.stamps[index] < time - ROUNDING ? index + 1 : index;
  }

  /** The time of the frame that is `frames` after the one on screen at `time`. */
  step(time, frames) {
    return this.stamps[clamp(this.indexAt(time) + frames, 0, this.stamps.length - 1)];
  }

  nearest(time) {
    return closest([this.step(time, 0), this.step(time, 1)], time);
  }

  /** The change of a signal that lies within `reach` seconds, or else the nearest frame. */
  snap(time, reach) {
    const change = closest(this.changes, time);
    return Math.abs(change - time) <= reach ? change : this.nearest(time);
  }

  /** The next change of a signal after `time` (direction 1) or before it (-1). */
  nextChange(time, direction) {
    return closest(this.changes.filter((change) => (change - time) * direction > 0), time) ?? time;
  }
}

const closest = (times, time) =>
  times.reduce((best, other) => (Math.abs(other - time) < Math.abs(best - time) ? other : best), times[0]);
