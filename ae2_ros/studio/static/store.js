// What the page knows of the task, the model and training. The files on disk are the truth.

import { get, post, sleep } from "./api.js";
import { toast } from "./dialogs.js";

const PULSE_MILLISECONDS = 700;
const listeners = new Set();
let edition = 0; // rises with each edit, so that an answer from before it is dropped

export const store = {
  task: null,
  model: null, // null until there is one; {problem} if it cannot be read
  training: { state: "idle", lines: [], warnings: [] },
  saving: 0,
  fitting: false,
  connected: true,
  loaded: false,
};

export const subscribe = (listener) => listeners.add(listener);
export const changed = () => listeners.forEach((listener) => listener());
export const clipNamed = (name) => store.task.clips.find((clip) => clip.name === name);
export const isTraining = () => store.training.state === "running";
export const hasModel = () => Boolean(store.model && !store.model.problem);

export function beginEdit() {
  edition += 1;
  store.saving += 1;
}

/** Each phase name has one colour everywhere, far in hue from those of its neighbours. */
export function colourOf(phase) {
  if (phase === null) return "var(--faint)";
  const names = [...new Set([...store.task.phases, ...(store.model?.phases ?? []), phase])];
  return `oklch(0.76 0.115 ${(240 + 137.5 * names.indexOf(phase)) % 360})`;
}

/** A clip's name without the folders that it shares with the others of its group. */
export const shortName = (name) => name.replace(/^((train|val|test)\/)?(ego|exo)\//i, "");

async function adoptTask(asking) {
  const asked = edition;
  const task = await asking;
  if (asked === edition && !store.saving) store.task = task;
}

let modelRevision;
let modelLoading = Promise.resolve();

/** One answer at a time, so that an old one never replaces a newer. */
function loadModel() {
  const loading = modelLoading.then(async () => {
    Object.assign(store, { model: await get("model"), loaded: true });
    changed();
  });
  modelLoading = loading.catch(() => (modelRevision = undefined)); // the next pulse asks again
  return loading;
}

/** Fetch whatever has changed. The model can take long, and is not waited for. */
async function refresh() {
  const pulse = await get("pulse");
  store.training = pulse.training;
  if (pulse.task !== store.task?.revision && !store.saving) await adoptTask(get("task"));
  const revision = `${pulse.model} ${pulse.task}`;
  if (revision !== modelRevision && !store.fitting) {
    modelRevision = revision;
    loadModel();
  }
}

export async function watch() {
  for (;;) {
    store.connected = await refresh().then(() => true, () => false);
    changed();
    await sleep(PULSE_MILLISECONDS);
  }
}

/** Look for clips that were added, removed or replaced. */
export async function rescan() {
  await adoptTask(post("rescan")).catch(() => {}); // the pulse reports a lost server
  changed();
}

/** Start or cancel training. */
export async function command(name) {
  await post(name).then((training) => (store.training = training), (error) => toast(error.message));
  changed();
}

/** Give the model the task's labels and outcomes. Tells whether it worked. */
export async function fit() {
  store.fitting = true;
  changed();
  try {
    await post("fit");
    await loadModel();
    return true;
  } catch (error) {
    toast(error.message);
    return false;
  } finally {
    store.fitting = false;
    changed();
  }
}
