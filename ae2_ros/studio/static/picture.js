// One frame of a clip on screen. While a frame is on its way, only the latest wish is kept.

import { request, sleep } from "./api.js";
import { h } from "./dom.js";

const KEPT_FRAMES = 600;
const AT_ONCE = 4; // of a browser's six connections, so that saving never waits for pictures
const RETRY_MILLISECONDS = 250;
const frames = new Map();
const waiting = [];
let running = 0;

async function download(clip, at) {
  if (running < AT_ONCE) running += 1;
  else await new Promise((resolve) => waiting.push(resolve));
  try {
    const response = await request("frame", { clip, at });
    return response.status === 202 ? null : await response.blob();
  } finally {
    if (waiting.length) waiting.shift()();
    else running -= 1;
  }
}

/** The JPEG of the frame at `at` seconds, or null while the server is still reading up to it. */
function frame(clip, at) {
  const key = `${at} ${clip}`;
  if (!frames.has(key)) {
    const coming = download(clip, at);
    coming.then((blob) => blob || frames.delete(key), () => frames.delete(key));
    frames.set(key, coming);
    if (frames.size > KEPT_FRAMES) frames.delete(frames.keys().next().value);
  }
  return frames.get(key);
}

export const prefetch = (clip, at) => waiting.length || running >= AT_ONCE - 1 || frame(clip, at);
export const forgetFrames = () => frames.clear();

export class Picture {
  #canvas = h("canvas", { role: "img" });
  #message = h(".message");
  #wanted = null;
  #shown = null;
  #busy = false;
  element = h(".picture", {}, this.#canvas, this.#message);

  /** `onDraw` hears the width over the height of each frame that is drawn. */
  constructor(onDraw = () => {}) {
    this.onDraw = onDraw;
  }

  show(clip, at) {
    if (clip === this.#wanted?.clip && at === this.#wanted.at) return;
    if (clip !== this.#wanted?.clip) this.say("");
    this.#wanted = { clip, at };
    if (!this.#busy) this.#catchUp();
  }

  /** Show a sentence in place of a frame. */
  say(text) {
    this.#wanted = null;
    this.#cover(text);
  }

  #cover(text) {
    this.#canvas.hidden = true;
    this.#message.textContent = text;
    delete this.element.dataset.at;
  }

  async #catchUp() {
    this.#busy = true;
    while (this.#wanted && this.#wanted !== this.#shown) {
      const wanted = this.#wanted;
      try {
        const blob = await frame(wanted.clip, wanted.at);
        const bitmap = blob && (await createImageBitmap(blob));
        if (wanted.clip !== this.#wanted?.clip) continue;
        if (bitmap) this.#draw(bitmap, wanted);
        else await this.#wait();
      } catch (error) {
        if (wanted === this.#wanted) this.#cover(error.message);
        this.#shown = wanted;
      }
    }
    this.#busy = false;
  }

  async #wait() {
    this.#cover("Reading…");
    await sleep(RETRY_MILLISECONDS);
    if (!this.element.isConnected) this.#wanted = null;
  }

  #draw(bitmap, wanted) {
    Object.assign(this.#canvas, { width: bitmap.width, height: bitmap.height, hidden: false });
    this.#canvas.getContext("2d").drawImage(bitmap, 0, 0);
    this.#canvas.setAttribute("aria-label", `${wanted.clip} at ${wanted.at} s`);
    this.onDraw(bitmap.width / bitmap.height);
    bitmap.close();
    this.#message.textContent = "";
    this.element.dataset.at = wanted.at;
    this.#shown = wanted;
  }
}
