// The answers of `jlat serve` that its page reads. `docs/json.md` has their meanings.

import type { Report, Site } from "./types.js";

export interface ServerStatus {
  script: string | null;
  state: "idle" | "waiting" | "running";
  progress: string | null;
  last_run: string | null;
  newest_run: string | null;
  live_output: string | null;
  error: string | null;
  watched_files: number;
  settings_error: string | null;
  settings_revision: number;
}

export interface StoredRun {
  id: string;
  script: string;
  script_args: string[];
  started_unix_ms: number;
  status: Report["status"];
  julia_version: string;
  wall_s: number;
  compile_phases_s: number;
  specializations: number;
}

export interface Change {
  old: number | null;
  new: number | null;
  percent: number | null;
}

export interface MethodChange extends Site {
  name: string;
  change: string;
  specializations: Change;
  total_s: Change;
}

export interface Diff {
  warnings: string[];
  wall_s: Change;
  compile_phases_s: Change;
  specializations: Change;
  longest_compile_s: Change;
  native_bytes: Change;
  peak_memory_bytes: Change;
  phases: Record<string, Change>;
  methods: MethodChange[];
  findings: Record<"resolved" | "unreached" | "new" | "remaining", { rule: string; cost_s: number; message: string }[]>;
}
