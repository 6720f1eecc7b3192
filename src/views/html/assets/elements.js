// Building blocks of every view. Text reaches the page only through text nodes and attributes, never as markup.

import { duration, STATUS } from "./format.js";

/** @import { Attributes, Child, Paint } from "./types.js" */

const CONTROLS = /(?![\t\n])[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;

/** Spells out what would be invisible or would reorder the line. @param {unknown} text */
export const visible = (text) => String(text).replace(CONTROLS, (c) => `\\u{${c.charCodeAt(0).toString(16)}}`);

/** @param {Child} child @returns {(Node | string)[]} */
function nodesOf(child) {
  if (child == null || child === false) return [];
  return Array.isArray(child) ? child.flatMap(nodesOf) : [child instanceof Node ? child : visible(child)];
}

/** @param {Attributes | Child} first @returns {first is Attributes} */
const isAttributes = (first) => first?.constructor === Object;

/**
 * `h("a.link", {href}, "text")`. The attributes may be left out, and those named `on…` are listeners.
 * @template {string} Spec
 * @param {Spec} spec @param {Attributes | Child} [first] @param {Child[]} children
 */
export function h(spec, first, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = /** @type {import("./types.js").ElementOf<Spec>} */ (document.createElement(tag));
  if (classes.length) element.className = classes.join(" ");
  if (!isAttributes(first)) return fill(element, first, children);
  for (const [name, value] of Object.entries(first)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, visible(value));
  }
  return fill(element, children);
}

/** @template {Element} E @param {E} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren(...nodesOf(children));
  return element;
}

/** An element of the template. @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** Turns the parts of a sentence that are in backticks into code. @param {string} text @returns {Child} */
export function prose(text) {
  const parts = text.split("`");
  return parts.length % 2 ? parts.map((part, index) => (index % 2 ? h("code", part) : part)) : text;
}

/** A part of the page with a link in the header. @param {string} id @param {string} title @param {string} subtitle @param {Child} content */
export const section = (id, title, subtitle, content) =>
  h("section", { id, tabindex: -1, "aria-label": title }, h("h2", title, h("small", subtitle)), content);

/** @param {string} href @param {Child[]} text */
export const link = (href, ...text) => h("a", { href }, text);

/** @param {Child} text @param {() => void} onclick @param {Attributes} [attributes] */
export const button = (text, onclick, attributes = {}) => h("button", { type: "button", onclick, ...attributes }, text);

/** @param {Child[]} text */
export const note = (...text) => h("p.note", text);

/** @param {Paint} paint */
export const swatch = (paint) => h("span.swatch", { style: `background:${paint.color}` });

/** @param {keyof typeof STATUS} status */
export const statusBadge = (status) => h(`span.badge.${status}`, STATUS[status]);

/** A time, over a bar of its share of `most`. @param {number | null} seconds @param {number} most */
export const meter = (seconds, most) =>
  h("span.meter", { style: `--share:${(100 * (seconds ?? 0)) / (most || 1)}%` }, duration(seconds));

/** @template Row @param {Row[]} rows @param {(row: Row) => number | null} value */
export const largest = (rows, value) => rows.reduce((most, row) => Math.max(most, value(row) ?? 0), 0);
