// Numbers and names as text, written as the terminal writes them.

export const STATUS = {
  ok: "finished",
  error: "failed",
  timeout: "timed out",
  interrupted: "interrupted",
  crashed: "crashed",
};

/** @type {(number: number) => string} */
export const count = new Intl.NumberFormat("en-US").format;

/** @param {number} number @param {string} noun */
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/** @param {string} path */
export const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);

/** Julia calls code from `-e` "none". @param {string} script */
export const scriptName = (script) => (script === "none" ? "-e" : baseName(script));

/** @param {number} unixMs */
export const clockTime = (unixMs) =>
  new Date(unixMs).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** @param {number | null | undefined} seconds */
export function duration(seconds) {
  if (seconds == null) return "–";
  if (seconds === 0) return "0 ms";
  if (seconds < 0.00005) return "<0.1 ms";
  if (seconds < 0.9995) return `${(seconds * 1e3).toFixed(seconds < 0.00995 ? 1 : 0)} ms`;
  if (seconds < 119.5) return `${seconds.toFixed(seconds < 9.995 ? 2 : 1)} s`;
  const whole = Math.round(seconds);
  const [parts, large, small] = whole < 3600 ? [whole, "min", "s"] : [Math.floor(whole / 60), "h", "min"];
  return `${Math.floor(parts / 60)} ${large} ${String(parts % 60).padStart(2, "0")} ${small}`;
}

/** @param {number} part @param {number} whole */
export function percent(part, whole) {
  const share = whole > 0 ? (100 * part) / whole : 0;
  return part > 0 && share <= 0.5 ? "<1%" : `${Math.round(share)}%`;
}

/** @param {number} size */
export function bytes(size) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(size, 1)) / 10));
  const scaled = size / 1024 ** power;
  return `${scaled.toFixed(power > 0 && scaled < 9.95 ? 1 : 0)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}
