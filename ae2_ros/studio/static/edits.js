// Save each change at once and in order, and take it back on request.

import { post } from "./api.js";
import { ask, toast } from "./dialogs.js";
import { beginEdit, changed, clipNamed, store } from "./store.js";

export const done = [];
export const undone = [];
let queue = Promise.resolve();
let saved; // the task as the server last gave it
let abandoned = false; // a change failed, so those that were built on it are dropped

/** `changes` are {clip, before, after}: the server refuses if its rows are no longer `before`. */
export const saveMarks = (changes) =>
  edit("labels", { changes }, () => changes.forEach(({ clip, after }) => (clipNamed(clip).marks = after)));

export const saveOutcome = (clip, after) =>
  edit("outcome", { clip: clip.name, before: clip.outcome, after }, () => (clipNamed(clip.name).outcome = after));

export const renamePhase = (old, name) => edit("rename", { old, new: name });
export const undo = () => reverse(done, undone);
export const redo = () => reverse(undone, done);

function edit(path, body, foresee) {
  return enqueue(async () => {
    const answer = await post(path, body).catch(async (error) => {
      if (error.status !== 409) throw error;
      const choices = ["Keep what is on disk", "Replace it with my change"];
      if ((await ask("Changed elsewhere", error.message, choices)) !== 1) throw new Error("Your change was not saved.");
      return post(path, { ...body, force: true });
    });
    if (answer.edit) done.push(answer.edit);
    undone.length = 0;
    saved = answer.task;
  }, foresee);
}

function reverse(from, to) {
  return enqueue(async () => {
    if (!from.length) return;
    const answer = await post("undo", { edit: from.at(-1) });
    from.pop();
    if (answer.edit) to.push(answer.edit);
    saved = answer.task;
  });
}

/** Show the change now, and send it after those before it. Tells whether it was saved. */
function enqueue(send, foresee) {
  if (!store.saving) [saved, abandoned] = [structuredClone(store.task), false];
  beginEdit();
  foresee?.();
  changed();
  queue = queue.then(async () => {
    try {
      if (!abandoned) await send();
    } catch (error) {
      abandoned = true;
      toast(error.message);
    }
    store.saving -= 1;
    if (!store.saving) store.task = saved;
    const worked = !abandoned;
    changed();
    return worked;
  });
  return queue;
}
