// The Train screen: what will be learned from, the button, and what training has to say.

import { button, clock, count, h, named, notice, refill } from "./dom.js";
import { modelFacts, modelNotice } from "./model_state.js";
import { colourOf, command, hasModel, isTraining, store } from "./store.js";

export class TrainScreen {
  #facts = h(".facts");
  #steps = h(".steps");
  #status = h(".status");
  #buttons = h(".group");
  #bar = h("progress", { "aria-label": "Training" });
  #notices = h(".notices");
  #log = h("pre.log", { tabindex: 0, "aria-label": "Output of ae2 train" });
  #output = h("section.card", {}, h("h3", {}, "Output"), this.#log);
  element = h(".screen.train", {}, h(".column", {},
    this.#facts,
    h("section.card", {}, h(".headline", {}, this.#status, this.#buttons), this.#bar, this.#notices),
    this.#steps, this.#output));

  keys = [["T", "Train", { t: () => this.#canTrain && command("train") }]];

  get #canTrain() {
    return !isTraining() && !store.task.problem && !store.saving && !store.fitting;
  }

  enter() {
    this.update();
  }

  leave() {}

  update() {
    const { task, model, training } = store;
    const used = task.clips.filter((clip) => clip.split === "train" && clip.outcome?.result !== "exclude");
    const facts = [["exo", "demonstration"], ["ego", "robot run"]].map(([view, noun]) => {
      const clips = used.filter((clip) => clip.view === view);
      const others = task.clips.filter((clip) => clip.view === view).length - clips.length;
      const labelled = `${clips.filter((clip) => clip.marks.length).length} labelled`;
      return [count(clips.length, noun), others ? `${labelled}; ${others} more held out or excluded` : labelled];
    });
    facts.push([count(new Set(task.phases).size, "phase"), task.phases.length ? "from your labels" : "until you label a clip"]);
    refill(this.#facts, facts, () => facts.map(([title, text]) => h(".card", {}, h("h2", {}, title), h("p", {}, text))));

    const [title, text] = this.#headline();
    const breakable = () => text.split(/(?<=\/)/).map((part) => [part, h("wbr")]); // a path, between its parts
    refill(this.#status, [title, text], () => [h("h2", {}, title), h("p", {}, breakable())]);
    this.#bar.hidden = !isTraining();
    if (training.total) Object.assign(this.#bar, { max: training.total, value: training.done });
    else this.#bar.removeAttribute("value");

    const isCurrent = hasModel() && !model.outdated;
    refill(this.#buttons, [isTraining(), this.#canTrain, hasModel(), isCurrent], () => isTraining()
      ? button("Cancel", () => command("cancel"), { "data-key": "go" })
      : [
        button(hasModel() ? "Train again" : "Train", () => command("train"),
          { key: "T", "data-key": "go", disabled: !this.#canTrain, is: { primary: !isCurrent } }),
        isCurrent && button("Check boundaries", () => (location.hash = "boundaries"), { key: "3", is: { primary: true } }),
      ]);

    const notices = this.#findings(used);
    refill(this.#notices, [notices, modelFacts()], () => [
      notices.map(([kind, finding]) => notice(kind, finding)), !isTraining() && modelNotice(),
    ]);

    const [phases, seconds] = isCurrent && task.phases.length ? [model.phases, model.seconds] : [task.phases, []];
    this.#steps.hidden = !task.phases.length;
    refill(this.#steps, [phases, seconds], () => h("section.card", {},
      h("h3", {}, seconds.length ? "Steps, and how long the robot usually takes" : "Steps"),
      h("ol", {}, phases.map((phase, step) => h("li", {},
        h("i.swatch", { style: { "--colour": colourOf(phase) } }), named(phase),
        seconds[step] > 0 && h("small", {}, `${seconds[step].toFixed(1)} s`))))));

    const atEnd = this.#log.scrollTop + this.#log.clientHeight >= this.#log.scrollHeight - 8;
    this.#output.hidden = training.state === "idle";
    refill(this.#log, training.lines, () => training.lines.join("\n"));
    if (atEnd) this.#log.scrollTop = this.#log.scrollHeight;
  }

  #headline() {
    const { task, training: { state, stage, done, total, left, seconds } } = store;
    if (state === "running") {
      const progress = total ? `${done} of ${total}, ${clock(left, 0)} left in this stage. ` : "";
      return [`${stage}…`, `${progress}You can close this tab; training goes on.`];
    }
    if (state === "cancelled") return ["Cancelled", "Training again goes on from the last checkpoint."];
    if (state === "failed") return ["Training failed", "Its last words are below."];
    if (state === "finished") return [`Trained in ${clock(seconds, 0)}`, `The model is in ${task.model}.`];
    if (hasModel()) return ["There is a model", `It is in ${task.model}.`];
    return [task.problem ? "Not ready to train" : "Ready to train", `The model will be written to ${task.model}.`];
  }

  #findings(used) {
    const { task, model, training } = store;
    const warnings = training.state === "finished" || !hasModel() || isTraining() ? training.warnings : [];
    const unreadable = used.filter((clip) => clip.problem);
    return [
      ...(training.error ? [["bad", training.error]] : []),
      ...(model?.problem ? [["bad", model.problem]] : []),
      ...unreadable.map((clip) => ["bad", `${clip.problem} Repair it, or exclude it on the Label screen.`]),
      ...(task.phases.length || task.problem ? [] : [["warn", "Nothing is labelled, so the model will know progress but no phases."]]),
      ...[...new Set([...warnings, ...(hasModel() && !isTraining() ? model.warnings : [])])].map((text) => ["warn", text]),
    ];
  }
}
