// Controls whose value is a key of the address.

import { button, h } from "./elements.js";

/** @import { State } from "./address.js" */
/** @import { Changes } from "./address.js" */
/** @import { Child } from "./types.js" */

/**
 * Sets the key `search`.
 * @param {State} state @param {string} name @param {Changes} [cleared] The keys that a search puts an end to.
 */
export function searchBox(state, name, cleared = {}) {
  const box = h("input", { type: "search", placeholder: name, "aria-label": name });
  box.addEventListener("input", () => state.adjust({ ...cleared, search: box.value }));
  state.watch(["search"], () => {
    // Setting the same text again would move the caret.
    if (box.value !== (state.get("search") ?? "")) box.value = state.get("search") ?? "";
  });
  return box;
}

/** The text of the key `search`, for comparing in lower case. @param {State} state */
export const searched = (state) => (state.get("search") ?? "").trim().toLowerCase();

/**
 * A menu for one key. Its first option is the default.
 * @param {State} state @param {string} key @param {string} name
 * @param {string[][]} options Pairs of a value and its text.
 * @param {Changes} [cleared] The keys that a choice puts an end to.
 */
export function chooser(state, key, name, options, cleared = {}) {
  const menu = h("select", { "aria-label": name }, ...options.map(([value, text]) => h("option", { value }, text)));
  menu.addEventListener("change", () => state.go({ ...cleared, [key]: options[menu.selectedIndex][0] }));
  state.watch([key], () => {
    const chosen = options.findIndex(([value]) => value === state.get(key));
    menu.selectedIndex = Math.max(0, chosen);
  });
  return menu;
}

/**
 * A button, and a box that has `content` while the key's list has `id`.
 * @param {State} state @param {string} key @param {string} id @param {Child} label @param {() => Child} content
 */
export function disclosure(state, key, id, label, content) {
  const control = button(label, () => state.toggle(key, id), { class: "plain" });
  const box = h("div");
  state.watch([key], () => {
    box.hidden = !state.all(key).includes(id);
    control.ariaExpanded = String(!box.hidden);
    if (!box.hidden && !box.firstChild) box.append(h("div", content()));
  });
  return { control, box };
}

/** Moves to the first row in `content` that is open. @param {Element} content */
export function revealOpenRow(content) {
  const control = content.querySelector("td > button[aria-expanded='true']");
  if (!(control instanceof HTMLElement)) return;
  control.scrollIntoView();
  control.focus();
}
