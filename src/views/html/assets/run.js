// One run's data, with the links from each thing in it to the views that show that thing.

import { to } from "./address.js";
import { h, link, note, prose } from "./elements.js";
import { baseName, duration, percent, plural } from "./format.js";

/** @import { Changes, State } from "./address.js" */
/** @import { Child, Item, Label, PageData, Site } from "./types.js" */

/** @typedef {{name: string, test: (item: Item) => boolean}} Pick What a link picks out in a chart. */

export class Run {
  /** @param {PageData} data */
  constructor(data) {
    this.data = data;
    this.report = data.report;
    /** The user's files, by path. */
    this.files = new Map(
      data.files.map((file) => [file.path, { ...file, byNumber: new Map(file.lines.map((line) => [line[0], line])) }]),
    );
  }

  /** `37%`, or nothing for a time that is summed over threads and exceeds the run's. @param {number} seconds */
  shareOfRun(seconds) {
    return seconds <= this.report.wall_s ? percent(seconds, this.report.wall_s) : null;
  }

  /** @param {string | null} name */
  fileNamed(name) {
    return [...this.files.values()].find((file) => file.name === name);
  }

  /** A line of the user's, if the page has its text. @param {Site} site */
  sourceOf({ file, line }) {
    return this.files.get(file ?? "")?.byNumber.get(line ?? 0);
  }

  /** `main.jl:12`, as a link where it can be one. @param {Site | null} site */
  place(site) {
    if (site?.file == null) return null;
    const name = this.data.file_names[site.file] ?? baseName(site.file);
    const href = this.sourceOf(site) && to("source", { file: name, line: site.line, open: site.line });
    // A narrow window breaks it between its parts, and not within the number.
    const parts = [...name.split(/(?<=\/)/), ...(site.line ? [`:${site.line}`] : [])];
    const text = parts.map((part, index) => [index > 0 && h("wbr"), part]);
    return h(href ? "a.place" : "span.place.quiet", { href, title: site.file }, text);
  }

  /** `text`, linked to the specializations of a row of the functions. @param {number | null | undefined} row @param {Child} text */
  functionLink(row, text) {
    return row == null ? text : link(to("specializations", { open: this.data.functions[row].id }), text);
  }

  /** @param {number} index @param {Child} text */
  findingLink(index, text) {
    return link(to("findings", { finding: index }), text);
  }

  /** A label, linked to its line or its function. @param {Label} label @returns {Child} */
  labelLink(label) {
    if (label.is_line) return [this.place(label), " ", h("code", label.source)];
    return this.functionLink(label.function, h("code", label.text));
  }

  /** Links to both charts, which light up what `pick` names. `picked` reads those keys. @param {Changes} pick */
  chartLinks(pick) {
    return [link(to("flamegraph", pick), "In the flamegraph"), link(to("timeline", pick), "On the timeline")];
  }

  /** A start time, as a link to that stretch of the timeline. @param {number} start @param {number} length */
  startLink(start, length) {
    const zoom = `${Math.floor(start * 1e6)}-${Math.ceil((start + length) * 1e6)}`;
    return link(to("timeline", { zoom }), duration(start));
  }

  /** The finding, function or line that a chart's keys pick out, if any. @param {State} state @returns {Pick | null} */
  picked(state) {
    const finding = Number(state.get("finding") ?? -1);
    if (this.report.findings[finding]) {
      return { name: this.report.findings[finding].rule, test: (item) => item.findings.includes(finding) };
    }
    const id = state.get("function");
    const row = this.data.functions.findIndex((row) => row.id === id);
    if (row >= 0) return { name: this.data.functions[row].name, test: (item) => item.label.function === row };
    const [file, line] = [this.fileNamed(state.get("file")), Number(state.get("line"))];
    if (!file) return null;
    return { name: `${file.name}:${line}`, test: (item) => item.line?.file === file.path && item.line.line === line };
  }

  /** The links from a chart's item to the other views. @param {Item} item @returns {Child} */
  itemLinks({ label, line, findings }) {
    return [
      line && h("span", "from ", this.place(line)),
      label !== line && label.file != null && h("span", "defined at ", this.place(label)),
      label.function != null && this.functionLink(label.function, "Specializations"),
      findings.map((index) => this.findingLink(index, `Finding: ${this.report.findings[index].rule}`)),
    ];
  }

  /** Says how many rows of a list the page has no room for. @param {string} list @param {string} noun */
  leftOut(list, noun) {
    return leftOutNote(this.data.left_out[list], noun, "jlat report --format json");
  }
}

/** @param {number} rows @param {string} noun @param {string} command */
export const leftOutNote = (rows, noun, command) =>
  rows > 0 && note(prose(`${plural(rows, noun)} left out; \`${command}\` lists them.`));
