// The types that the page's scripts share.

export type Child = Node | string | number | false | null | undefined | Child[];
export type Attributes = Record<string, string | number | boolean | null | undefined | ((event: Event) => void)>;

/** The element that `h("tag.class")` makes. */
export type ElementOf<Spec extends string> = Spec extends `${infer Tag}.${string}`
  ? ElementOf<Tag>
  : Spec extends keyof HTMLElementTagNameMap
    ? HTMLElementTagNameMap[Spec]
    : HTMLElement;

/** A colour, with its name and its place in a legend. */
export interface Paint {
  rank: number;
  name: string;
  color: string;
}

/** One run, as `Data` in `../mod.rs` writes it. A number that is named after a list is an index into that list. */
export interface PageData {
  report: Report;
  overview: {
    ending: string | null;
    notes: string[];
    verdict: string[];
    phase_sum_s: number;
    latency_s: number;
    accounts: { name: string; total_s: number; meaning: string }[];
    stages: { name: string; total_s: number; phases: string[] }[];
  };
  leads: { explanation: string; function: number | null; cause: number | null; lines: LabelledTime[] }[];
  flames: Flame[];
  timeline: { tracks: { name: string; spans: Span[] }[]; findings: number[][]; folded: string };
  functions: PageFunction[];
  method_functions: (number | null)[];
  files: SourceFile[];
  file_names: Record<string, string>;
  invalidations: {
    headline: string;
    packages: (Paid & { causes: number })[];
    causes: Cause[];
    functions: (number | null)[][];
    unlisted: number[];
    left_out: number;
  };
  left_out: Record<string, number>;
  labels: Label[];
  paints: Paint[];
  phases: Record<string, Paint>;
  owners: Record<string, Paint>;
}

export interface Site {
  file?: string | null;
  line?: number | null;
}

export interface Label extends Site {
  text: string;
  source?: string;
  function?: number;
  is_line?: boolean;
}

export type LabelledTime = [label: number, seconds: number];

export interface Flame {
  id: "specializations" | "methods" | "inverted" | "sampled";
  frames: [depth: number, total: number, own: number, label: number, byOwner: number, byPhase: number][];
  findings: number[][];
  folded: string;
}

type Span = [start: number, length: number, depth: number, label: number, paint: number, line: number | null];

export interface PageFunction {
  id: string;
  name: string;
  module: string;
  owner: string;
  specializations: number;
  total_s: number;
  methods: (Site & { specializations: number })[];
  variations: { text: string; forms: { text: string; specializations: number; total_s: number }[]; left_out: number }[];
  instances: { signature: string; line: number | null; total_s: number; native_bytes: number | null }[];
}

export type SourceLine = [number: number, text: string, inks: [start: number, end: number, ink: string][]];

export interface SourceFile {
  path: string;
  name: string;
  total_s: number;
  lines: SourceLine[];
  work: Record<number, { total_s: number; callees: LabelledTime[] } | undefined>;
  excerpted: boolean;
}

interface Paid {
  package: string | null;
  recompile_s: number;
  recompiled: number;
  invalidated: number;
}

export interface Cause extends Site, Paid {
  kind: "inserted" | "replaced" | "removed" | "binding" | "unknown";
  name: string | null;
  signature: string | null;
  on_load: boolean;
  victims: (Site & {
    depth: number;
    signature: string;
    recompile_s: number;
    with_callers_s: number;
    callers: number;
  })[];
}

/** The parts of `jlat report --format json` that the page shows. `docs/json.md` has their meanings. */
export interface Report {
  script: string;
  script_args: string[];
  started_unix_ms: number;
  status: "ok" | "error" | "timeout" | "interrupted" | "crashed";
  exit_code: number | null;
  error: { message: string; text: string } | null;
  output: { head: string; omitted_bytes: number; tail: string } | null;
  julia: { version: string; args: string[]; threads: number | null };
  tier: string | null;
  wall_s: number;
  compile_phases_s: number;
  gc_s: number;
  probes_s: number;
  peak_memory_bytes: number | null;
  specializations: number;
  phases: Record<string, number>;
  unmeasured_phases: string[];
  unfinished: (Site & { phase: string; function: string; signature: string | null; elapsed_s: number })[];
  findings: Finding[];
  methods: Method[];
  lines: (Site & { source: string | null; total_s: number; entries: number; phases: Record<string, number> })[];
  packages: (Named & { load_s: number; precompile_s: number | null; init_s: number | null; compile_s: number })[];
  macros: (Named & { expansions: number })[];
  llvm_passes: (Site & { function: string | null; total_s: number; passes: Named[] })[];
  processes: { name: string; start_s: number; elapsed_s: number; compiling_s: number; loading_s: number }[];
  test_sets: (Named & {
    parent: string | null;
    depth: number;
    start_s: number;
    own_s: number;
    compile_s: number;
    packages_s: number;
    run_s: number;
  })[];
  precompilation: { packages: Precompiled[]; longest_chain: Precompiled[]; longest_chain_s: number | null };
}

interface Named extends Site {
  name: string;
  total_s: number;
}

export interface Precompiled {
  name: string;
  start_s: number;
  elapsed_s: number;
}

export interface Method extends Named {
  module: string;
  specializations: number;
  llvm_s: number | null;
  run_s: number | null;
  specializations_sampled: number | null;
  ir_statements: number | null;
  native_bytes: number | null;
}

export interface Place extends Site {
  column: number | null;
  end_line: number | null;
  end_column: number | null;
  label: string;
  searched: boolean;
}

export interface Finding extends Place {
  rule: string;
  severity: "warning" | "note";
  account: string;
  cost_s: number;
  message: string;
  help: string;
  help_source: string | null;
  evidence: string[];
  signatures: string[];
  phases: Record<string, number>;
  related: Place[];
}

/** A frame of the flamegraph, or a span of the timeline. */
export interface Item {
  start: number;
  end: number;
  row: number;
  label: Label;
  /** The line of the user's code that it is, or that led to it. */
  line: Label | null;
  /** Its length, as text. */
  size: string;
  paint: Paint;
  /** The findings whose work it holds. */
  findings: number[];
  /** What else to say about it. */
  remark: string | null;
}

export interface View {
  content: Child;
  /** Draws what depends on its width, once it is on the page. */
  attach?: () => void;
  /** Brings into sight what the view's keys point at, after a link was followed. */
  reveal?: () => void;
}
