// The frame around the screens: navigation, keys, the state of saving, and problems.

import { BoundariesScreen } from "./boundaries.js";
import { showKeys } from "./dialogs.js";
import { button, fill, h, icon, iconButton, notice, placeholder, refill } from "./dom.js";
import { done, redo, undo, undone } from "./edits.js";
import { LabelScreen } from "./label.js";
import { canFit } from "./model_state.js";
import { forgetFrames } from "./picture.js";
import { RunsScreen } from "./runs.js";
import { fit, isTraining, rescan, store, subscribe, watch } from "./store.js";
import { TrainScreen } from "./train.js";

const screens = { label: new LabelScreen(), train: new TrainScreen(), boundaries: new BoundariesScreen(), runs: new RunsScreen() };
const main = document.querySelector("main");
let screen = null;
let editions;

// A key is [as it is shown, what it does, {the key's name: its action}].
const KEYS = [
  ["1 2 3 4", "Go to a screen", Object.fromEntries(Object.keys(screens).map((name, at) => [at + 1, () => (location.hash = name)]))],
  ["F", "Fit the model to changed labels", { f: () => canFit() && fit() }],
  ["Ctrl Z", "Undo", { "Ctrl+z": undo }],
  ["Ctrl Shift Z", "Redo", { "Ctrl+Shift+z": redo, "Ctrl+y": redo }],
  ["?", "Show these keys", { "?": help }],
];
const keys = () => [...(screen?.keys ?? []), ...KEYS];

function help() {
  showKeys(keys());
}

function onKey(event) {
  if (document.querySelector("dialog") || event.target.matches("input")) return;
  const isTyped = event.key.length === 1;
  const isCommand = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  if (event.altKey && !isTyped) return;
  const name = (isCommand ? "Ctrl+" : "") + (event.shiftKey && (isCommand || !isTyped) ? "Shift+" : "") +
    (isTyped ? event.key.toLowerCase() : event.key);
  const action = keys().map(([, , actions]) => actions[name]).find(Boolean);
  if (!action) return;
  event.preventDefault();
  if (!(event.repeat && /^[a-z ]$/.test(name))) action();
}

function route() {
  if (!store.task?.clips.length) return;
  const [name, argument] = location.hash.slice(1).split("/");
  const chosen = Object.hasOwn(screens, name) ? name : "label";
  screen?.leave();
  screen = screens[chosen];
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${chosen}` ? "page" : null;
  fill(main, screen.element);
  screen.enter(new URLSearchParams(`=${argument ?? ""}`).get("") || undefined);
}

function emptyTask({ path, problem }) {
  return placeholder("This task has no clips yet",
    h("p", {}, "Put videos, bags or folders of numbered images in these two folders, one for each run:"),
    h("pre", {}, `${path}/\n  ego/   10 to 20 runs, from the robot's own camera\n  exo/   a few demonstrations, filmed from outside`),
    h("p", {}, problem),
    button("Look again", rescan, { is: { primary: true } }));
}

function update() {
  const { task, saving, connected } = store;
  const problem = connected
    ? task?.clips.length > 0 && task.problem
    : "ae2 studio does not answer, so nothing can be saved. Start it again, and this page goes on.";
  refill(document.getElementById("banner"), problem, () => problem && notice("bad", problem));
  if (!task) return;
  document.title = `${task.name} · ae2 studio`;
  Object.assign(document.getElementById("task-name"), { textContent: task.name, title: task.path });
  document.getElementById("training-dot").hidden = !isTraining();
  refill(document.getElementById("tools"), [saving > 0, connected, done.length > 0, undone.length > 0], () => [
    connected && h("small.saved", { id: "saved" }, !saving && icon("check"), saving ? "Saving…" : "Saved"),
    iconButton("undo", "Undo", undo, { disabled: !done.length }),
    iconButton("redo", "Redo", redo, { disabled: !undone.length }),
    iconButton("help", "Keys", help),
  ]);
  const now = task.clips.map((clip) => clip.edition).join();
  if (now !== editions) forgetFrames();
  editions = now;
  if (!task.clips.length) {
    screen?.leave();
    screen = null;
    refill(main, task, () => emptyTask(task));
  } else if (screen) screen.update();
  else route();
}

subscribe(update);
addEventListener("hashchange", route);
addEventListener("keydown", onKey);
addEventListener("focus", rescan);
addEventListener("beforeunload", (event) => store.saving && event.preventDefault());
rescan().then(watch);
