// What a screen shows when the model is missing, or behind the task's files.

import { button, count, h, notice, placeholder } from "./dom.js";
import { fit, hasModel, isTraining, store } from "./store.js";

export const canFit = () => hasModel() && store.model.outdated && !store.fitting && !store.saving && !store.task.problem;

export const fitButton = () =>
  button(store.fitting ? "Fitting…" : "Fit again", fit, { key: "F", disabled: !canFit(), "data-key": "fit", is: { primary: true } });

/** All that `modelNotice` and `withoutModel` depend on. */
export const modelFacts = () =>
  [store.loaded, store.model?.problem, store.model?.outdated, store.model?.unseen, store.fitting, canFit(), isTraining()];

export function modelNotice() {
  if (!hasModel()) return null;
  const { outdated, unseen } = store.model;
  if (outdated) return notice("warn", "Labels or outcomes have changed since the model was fitted.", fitButton());
  return unseen > 0 && notice("warn", `The model has not seen ${count(unseen, "training clip")}. Train again to use every clip.`);
}

export function withoutModel() {
  if (!store.loaded) return placeholder("Opening the model…");
  const toTraining = button("Go to Train", () => (location.hash = "train"), { key: "2", is: { primary: true } });
  if (store.model?.problem) return placeholder("The model cannot be read", h("p", {}, store.model.problem), toTraining);
  return isTraining()
    ? placeholder("Training is under way", h("p", {}, "This screen fills when it ends."))
    : placeholder("There is no model yet", h("p", {}, "Label a demonstration and train; then check the result here."), toTraining);
}
