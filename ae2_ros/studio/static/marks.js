// Change one clip's marks: {phase, start, guessed} in order of time. A null phase is the end.
// Every function gives a new list.

const isSame = (one, other) => one?.toLowerCase() === other?.toLowerCase();

/** A mark that repeats the phase before it says nothing, and an end needs a phase before it. */
const lean = (marks) => marks.filter((mark, index) => !isSame(mark.phase, marks[index - 1]?.phase));

/** The index of the mark whose phase holds at `time`, or -1. */
export const indexAt = (marks, time) => marks.findLastIndex((mark) => mark.start <= time);

/** Start a phase at `start`. An end drops what follows it, and a phase drops an end before it. */
export function withMark(marks, phase, start) {
  const before = marks.filter((mark) => mark.start < start && mark.phase !== null);
  const after = phase === null ? [] : marks.filter((mark) => mark.start > start);
  return lean([...before, { phase, start, guessed: false }, ...after]);
}

export const without = (marks, index) => lean(marks.toSpliced(index, 1));
export const renamed = (marks, index, phase) => lean(marks.with(index, { ...marks[index], phase }));
export const accepted = (marks) => marks.map((mark) => ({ ...mark, guessed: false }));

/**
 * Move a mark to the frame nearest `time`. It pushes guessed marks ahead of it, and stops at
 * one that a person placed. Every phase keeps at least `gap` frames.
 */
export function moved(marks, index, time, footage, gap = 1) {
  const frames = marks.map((mark) => footage.firstFrom(mark.start));
  const floor = marks.findLastIndex((mark, at) => at < index && !mark.guessed);
  const ceiling = marks.findIndex((mark, at) => at > index && !mark.guessed);
  const lowest = floor < 0 ? gap * index : frames[floor] + gap * (index - floor);
  const highest = ceiling < 0
    ? footage.stamps.length - 1 - gap * (marks.length - 1 - index)
    : frames[ceiling] - gap * (ceiling - index);
  if (lowest > highest) return marks;
  const frame = Math.max(lowest, Math.min(footage.indexAt(footage.nearest(time)), highest));
  return marks.map((mark, at) => {
    const limit = frame + gap * (at - index);
    const inTheWay = at === index || (at < index ? frames[at] > limit : frames[at] < limit);
    return inTheWay && (at === index || mark.guessed) ? { ...mark, start: footage.stamps[limit] } : mark;
  });
}

export const placed = (marks, index) => marks.with(index, { ...marks[index], guessed: false });

/** The phase that the task has next after those that start before `time`, if it has one. */
export function nextPhase(marks, time, phases) {
  let step = -1;
  for (const { phase } of marks.filter((mark) => mark.start <= time)) {
    const ahead = phases.findIndex((name, at) => at > step && isSame(name, phase));
    step = ahead >= 0 ? ahead : phases.findLastIndex((name) => isSame(name, phase));
    if (step < 0) step = phases.length;
  }
  const following = marks[indexAt(marks, time) + 1];
  return following && isSame(following.phase, phases[step + 1]) ? undefined : phases[step + 1];
}
