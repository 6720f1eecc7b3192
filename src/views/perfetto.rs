//! The timeline in Chrome's trace format, which Perfetto and speedscope open.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::json;

use super::flamegraph::labels::Labels;
use super::report::{SIGNATURE_WIDTH, Site};
use crate::analysis::tracks::{Span, SpanSubject, tracks};
use crate::model::{Nanos, ProcessId, Profile};

/// A complete event. Times are microseconds since Julia was started.
#[derive(Serialize)]
struct TraceEvent {
    name: String,
    cat: &'static str,
    ph: &'static str,
    ts: f64,
    dur: f64,
    pid: u32,
    tid: usize,
    args: Details,
}

#[derive(Default, Serialize)]
struct Details {
    #[serde(skip_serializing_if = "Option::is_none")]
    signature: Option<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    line: String,
    /// The span's length was measured, but not its start.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    start_estimated: bool,
}

pub fn write(profile: &Profile, out: &mut impl Write) -> io::Result<()> {
    let metadata =
        |name, pid, tid, args| json!({"name": name, "ph": "M", "ts": 0, "pid": pid, "tid": tid, "args": args});
    let pid_of = |process: ProcessId| process.0 + 1;
    let script = json!({"name": format!("julia {}", profile.run.script)});
    let main = metadata("process_name", pid_of(ProcessId::MAIN), 0, script);
    write!(out, "{{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n{main}")?;
    for process in profile.process_ids().skip(1) {
        let name = json!({"name": profile.process_name(process)});
        write!(out, ",\n{}", metadata("process_name", pid_of(process), 0, name))?;
    }
    let labels = Labels::new(profile);
    for (track, tid) in tracks(profile, 0).iter().zip(1..) {
        let pid = pid_of(track.kind.process());
        write!(out, ",\n{}", metadata("thread_name", pid, tid, json!({"name": track.name()})))?;
        write!(out, ",\n{}", metadata("thread_sort_index", pid, tid, json!({"sort_index": tid})))?;
        for span in &track.spans {
            out.write_all(b",\n")?;
            serde_json::to_writer(&mut *out, &event(profile, &labels, span, pid, tid))?;
        }
    }
    out.write_all(b"\n]}\n")
}

fn event(profile: &Profile, labels: &Labels, span: &Span, pid: u32, tid: usize) -> TraceEvent {
    let (cat, args) = match span.subject {
        SpanSubject::Node(node) => {
            let node = &profile[node];
            let signature = node.instance.map(|instance| profile.show_signature(instance, SIGNATURE_WIDTH));
            let line = Site::new(profile, node.line).short;
            (node.phase.name(), Details { signature, line, start_estimated: !node.timed })
        }
        SpanSubject::TestSet { .. } => ("testset", Details::default()),
        SpanSubject::Child(_) => ("child", Details::default()),
        SpanSubject::Folded { phase, .. } => (phase.name(), Details::default()),
    };
    let microseconds = |time: Nanos| time as f64 / 1e3;
    let (ts, dur) = (microseconds(span.start), microseconds(span.end - span.start));
    TraceEvent { name: labels.span(span.subject), cat, ph: "X", ts, dur, pid, tid, args }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::model::sketch::Sketch;
    use crate::model::{Activity, Event, MILLISECOND, Place, ProcessKind, TestSet};

    #[test]
    fn a_workers_spans_are_in_a_process_of_its_own() {
        let (mut sketch, mut worker) = (Sketch::new(""), Sketch::child(1, 2));
        let (f, g) = (sketch.call("f", 1, &[]), worker.call("g", 2, &[]));
        sketch.span(Activity::Infer(f), 9);
        worker.span(Activity::Infer(g), 4);
        sketch.add_process(ProcessKind::Worker, worker);
        let mut out = Vec::new();
        write(&sketch.finish(), &mut out).unwrap();

        let trace: Value = serde_json::from_slice(&out).unwrap();
        let events = trace["traceEvents"].as_array().unwrap();
        let named = |name: &str, pid: &Value| {
            &events.iter().find(|it| it["name"] == name && it["pid"] == *pid).unwrap()["args"]["name"]
        };
        let spans = events.iter().filter(|event| event["cat"] == "inference");
        let rows =
            spans.map(|it| json!([named("process_name", &it["pid"]), named("thread_name", &it["pid"]), it["ts"]]));
        assert_eq!(
            rows.collect::<Value>(),
            json!([["julia /app/main.jl", "thread 1", 0.0], ["worker 1", "thread 1", 3000.0]])
        );
    }

    #[test]
    fn each_thread_and_the_test_sets_have_a_track_with_real_times() {
        let mut sketch = Sketch::new("");
        let f = sketch.call("f", 1, &[]);
        sketch.pass(2);
        sketch.span(Activity::Infer(f), 5);
        sketch.place = Place { thread: 3, task: 1 };
        sketch.span(Activity::Native(Some(f)), 1);
        sketch.add(Event::TestSet(TestSet { name: "a \"set\"".into(), depth: 0, start: 0, end: 8 * MILLISECOND }));
        let mut out = Vec::new();
        write(&sketch.finish(), &mut out).unwrap();

        let trace: Value = serde_json::from_slice(&out).unwrap();
        let events = trace["traceEvents"].as_array().unwrap();
        let track = |tid| &events.iter().find(|it| it["name"] == "thread_name" && it["tid"] == tid).unwrap()["args"];
        let spans = events.iter().filter(|event| event["dur"].as_f64().is_some_and(|duration| duration > 0.0));
        let rows = spans.map(|it| json!([track(it["tid"].clone())["name"], it["name"], it["ts"], it["dur"]]));
        assert_eq!(
            rows.collect::<Value>(),
            json!([
                ["test sets", "a \"set\"", 0.0, 8000.0],
                ["thread 1", "f (inference)", 2000.0, 5000.0],
                ["thread 4", "f (native emission)", 7000.0, 1000.0],
            ])
        );
    }
}
