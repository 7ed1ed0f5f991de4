// One row of the table of runs.

import { chip, clock, h, iconButton, named, svg } from "./dom.js";
import { colourOf, shortName } from "./store.js";

const MARKS = [["succeeded", "check", "Succeeded"], ["failed", "cross", "Failed"], ["exclude", "minus", "Excluded"]];

/** Whether the model finds something wrong in a run, or disagrees with what the user marked. */
export function needsLook(clip, run) {
  const result = clip.outcome?.result;
  if (!run || result === "exclude") return false;
  if (run.problem) return true;
  return result ? (result === "succeeded") !== run.done : !run.done || run.faults.length > 0;
}

export function verdict(run) {
  if (!run) return h("small", {}, "waiting…");
  if (run.problem) return chip("bad", "unreadable");
  return run.done ? chip("good", "done") : chip("bad", run.lost ? "lost" : "not done");
}

export const faultText = ({ fault, at, cleared }) => `${fault} at ${clock(at, 0)}${cleared ? ", cleared" : ""}`;

export function cells(clip, run, { onOpen, onMark }) {
  const faults = run?.faults ?? [];
  const fault = faults.find(({ cleared }) => !cleared) ?? faults[0];
  const play = (event, time) => {
    event.stopPropagation();
    onOpen(time);
  };
  return [
    h("td.name", {}, h(".group", {}, named(shortName(clip.name), clip.name), clip.split !== "train" && chip("plain", clip.split))),
    h("td", {}, verdict(run)),
    h("td", {}, fault && h("button.fault", {
      tabindex: -1, title: faults.map(faultText).join("\n"), is: { cleared: fault.cleared }, onclick: (event) => play(event, fault.at),
    }, h("span.cut", {}, `${fault.fault} ${clock(fault.at, 0)}`), faults.length > 1 && h("small", {}, `+${faults.length - 1}`))),
    h("td", {}, run?.problem ? h(".group.hint", {}, named(run.problem)) : run && curve(run, play)),
    h("td", {}, h(".segmented", {}, MARKS.map(([result, name, label]) => iconButton(name, label, (event) => {
      event.stopPropagation();
      onMark(result);
    }, { "aria-pressed": clip.outcome?.result === result, tabindex: -1, is: { [result]: true } })))),
  ];
}

function curve({ duration, progress, marks, faults }, play) {
  const points = progress.map((value, at) => `${(duration * at) / Math.max(progress.length - 1, 1)},${1 - value}`).join(" ");
  const onclick = (event) => {
    const { left, width } = event.currentTarget.getBoundingClientRect();
    play(event, ((event.clientX - left) / width) * duration);
  };
  return svg("svg", { class: "curve", viewBox: `0 -0.1 ${duration} 1.2`, preserveAspectRatio: "none", role: "img", "aria-label": "Progress", onclick },
    marks.map(({ phase, start }, at) => phase !== null &&
      svg("rect", { x: start, width: (marks[at + 1]?.start ?? duration) - start, y: -0.1, height: 1.2, style: { fill: colourOf(phase) } })),
    svg("polyline", { points }),
    faults.map(({ at, cleared }) => svg("line", { x1: at, x2: at, y1: -0.1, y2: 1.1, is: { cleared } })));
}
