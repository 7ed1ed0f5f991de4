// One frame of a clip on screen. While a frame is on its way, only the latest wish is kept.

import { request, sleep } from "./api.js";
import { h } from "./dom.js";

const KEPT_FRAMES = 600;
const AT_ONCE = 4; // of a browser's six connections, so that saving never waits for pictures
const RETRY_MILLISECONDS = 250;
const frames = new Map();
const waiting = [];
let running = 0;

async function download(query) {
  if (running < AT_ONCE) running += 1;
  else await new Promise((resolve) => waiting.push(resolve));
  try {
    const response = await request("frame", query);
    return { jpeg: await response.blob(), isExact: response.status === 200 };
  } finally {
    if (waiting.length) waiting.shift()();
    else running -= 1;
  }
}

/** While the server is still reading up to a frame, the JPEG is an earlier frame's, or empty. */
function frame(clip, at, options = {}) {
  const key = `${at} ${clip}`;
  if (!frames.has(key)) {
    const coming = download({ clip, at, ...options });
    coming.then(({ isExact }) => isExact || frames.delete(key), () => frames.delete(key));
    frames.set(key, coming);
    if (frames.size > KEPT_FRAMES) frames.delete(frames.keys().next().value);
  }
  return frames.get(key);
}

export const prefetch = (clip, at, options) => running >= AT_ONCE - 1 || frame(clip, at, options);
export const forgetFrames = () => frames.clear();

export class Picture {
  #canvas = h("canvas", { role: "img" });
  #message = h(".message");
  #wanted = null;
  #shown = null;
  #busy = false;
  element = h(".picture", {}, this.#canvas, this.#message);

  /**
   * `onDraw` hears the width over the height of each frame that is drawn. In a `hurry`, earlier
   * frames are shown, dimmed, while the server decodes its way to the right one.
   */
  constructor({ onDraw = () => {}, hurry = false } = {}) {
    this.onDraw = onDraw;
    this.options = hurry ? { hurry } : {};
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
    this.#shown = null;
    this.#canvas.hidden = true;
    this.#message.textContent = text;
    delete this.element.dataset.at;
  }

  async #catchUp() {
    this.#busy = true;
    while (this.#wanted && this.#wanted !== this.#shown) {
      const wanted = this.#wanted;
      try {
        const { jpeg, isExact } = await frame(wanted.clip, wanted.at, this.options);
        const bitmap = jpeg.size && (await createImageBitmap(jpeg));
        if (wanted.clip !== this.#wanted?.clip) continue;
        if (bitmap) this.#draw(bitmap, wanted, isExact);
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

  #draw(bitmap, wanted, isExact) {
    Object.assign(this.#canvas, { width: bitmap.width, height: bitmap.height, hidden: false });
    this.#canvas.getContext("2d").drawImage(bitmap, 0, 0);
    this.#canvas.setAttribute("aria-label", `${wanted.clip} at ${wanted.at} s`);
    bitmap.close();
    this.#message.textContent = isExact ? "" : "Seeking…";
    this.#canvas.classList.toggle("early", !isExact);
    if (!isExact) return;
    this.element.dataset.at = wanted.at;
    this.#shown = wanted;
    if (wanted === this.#wanted) this.onDraw(this.#canvas.width / this.#canvas.height);
  }
}
