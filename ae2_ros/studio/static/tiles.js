// One small picture for each time that a run crosses a boundary. Only those in view are fetched.

import { isPlaced, markOf } from "./correction.js";
import { clock, fill, h, icon, named } from "./dom.js";
import { Picture } from "./picture.js";
import { shortName } from "./store.js";

export class Tiles {
  #tiles = new Map();
  #timeOf = () => 0;
  element = h(".tiles", { role: "group", "aria-label": "This moment in every run" });
  #watcher = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) {
      const tile = this.#tiles.get(target);
      if (tile) tile.inView = isIntersecting;
    }
    this.draw(this.#timeOf, this.#chosen);
  }, { root: this.element });
  #chosen = null;

  show(crossings, onChoose) {
    this.#watcher.disconnect();
    this.#tiles = new Map(crossings.map((crossing) => {
      const [picture, time, { run, turn, key }] = [new Picture(), h("small"), crossing];
      const element = h("button.tile", { "data-key": key, onclick: () => onChoose(crossing) }, picture.element,
        turn > 0 && h("small.turn", {}, `turn ${turn}`),
        h(".caption", {}, isPlaced(crossing) && h("span.group", { title: "Placed by you" }, icon("check")),
          named(shortName(run.clip), run.clip), time));
      this.#watcher.observe(element);
      return [element, { crossing, picture, time, inView: false }];
    }));
    this.#timeOf = (crossing) => markOf(crossing).start;
    fill(this.element, [...this.#tiles.keys()]);
  }

  draw(timeOf, chosen) {
    for (const [element, { crossing, picture, time, inView }] of this.#tiles) {
      const isChosen = crossing === chosen;
      if (element.ariaCurrent !== String(isChosen)) Object.assign(element, { ariaCurrent: isChosen, tabIndex: isChosen ? 0 : -1 });
      if (isChosen && chosen !== this.#chosen) element.scrollIntoView({ block: "nearest" });
      if (!inView) continue;
      const at = Math.max(0, Number(timeOf(crossing).toFixed(3)));
      picture.show(crossing.run.clip, at);
      time.textContent = clock(at, 1);
    }
    [this.#timeOf, this.#chosen] = [timeOf, chosen];
  }
}
