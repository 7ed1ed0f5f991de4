// What dragging a boundary means for labels.csv.
//
// A labelled run is obeyed, and pulls the unlabelled ones with it. So a correction labels the one
// run that the user looked at, and no other. Its other rows are written as guesses, since a clip's
// labels are whole. Guesses in labelled runs cannot be pulled, so they are moved by the same time.

import { Footage } from "./footage.js";
import { moved, placed } from "./marks.js";

const SHORTEST_SECONDS = 0.2; // a phase that is pushed keeps this much, so that training sees it

/** Each time that a run crosses the boundary: {run, index of its mark, turn, key}. */
export function crossings({ before, after }, runs) {
  return runs.flatMap((run) => {
    const indices = [...run.marks.keys()].filter((at) => run.marks[at].step === after && run.marks[at - 1]?.step === before);
    return indices.map((index, turn) => ({ run, index, turn: indices.length > 1 ? turn + 1 : 0, key: `${turn} ${run.clip}` }));
  });
}

export const markOf = ({ run, index }) => run.marks[index];
export const isPlaced = (crossing) => !markOf(crossing).guessed;

export const movedTo = (marks, index, time, footage) =>
  moved(marks, index, time, footage, Math.max(1, Math.round(SHORTEST_SECONDS / footage.period)));

/** The changes that put `chosen` at `time`, and move the guesses among `others` as far. */
export async function changesFor(chosen, time, footage, others) {
  const shift = time - markOf(chosen).start;
  const own = time === markOf(chosen).start ? chosen.run.marks : movedTo(chosen.run.marks, chosen.index, time, footage);
  const changed = new Map([[chosen.run, placed(own, chosen.index)]]);
  for (const other of shift ? others : []) {
    const { run, index } = other;
    if (other === chosen || isPlaced(other) || !(run.labelled || run === chosen.run)) continue;
    const theirs = await Footage.open(run.clip, () => true);
    changed.set(run, movedTo(changed.get(run) ?? run.marks, index, markOf(other).start + shift, theirs));
  }
  return [...changed].map(([run, after]) => ({ clip: run.clip, before: run.labelled ? run.marks : [], after }));
}
