use serde_json::{Value, json};

use super::*;
use crate::model::sketch::Sketch;
use crate::model::{ProcessKind, Profile};

fn data_in(profile: &Profile, room: Room) -> Value {
    json!(Data::new(&Analysis::new(profile), &Diagnosis::default(), room))
}

/// `f` compiled for 1 to `count` arguments, in that many milliseconds.
fn explosion(source: &str, count: usize) -> Sketch {
    let mut sketch = Sketch::new(source);
    let int = sketch.core("Int64", &[]);
    for arguments in 1..=count {
        let instance = sketch.call("f", 1, &vec![int; arguments]);
        sketch.compile(&[("main", 20)], &[(instance, arguments as u64, 0)]);
    }
    sketch
}

#[test]
fn a_function_drills_down_to_the_forms_of_what_varies() {
    let data = data_in(&explosion("", 3).finish(), Room::FULL);
    let function = &data["functions"][0];
    assert_eq!((&function["name"], &function["specializations"]), (&json!("f"), &json!(3)));
    assert_eq!(function["variations"][0]["text"], "argument count 1..3");
    assert_eq!(
        function["variations"][0]["forms"][0],
        json!({"text": "3 arguments", "specializations": 1, "total_s": 0.003})
    );
    assert_eq!(function["instances"][2]["signature"], "f(::Int64)");
    let label = json!({"text": "f(::Int64)", "function": 0, "file": "/app/main.jl", "line": 1});
    assert!(data["labels"].as_array().unwrap().contains(&label));
}

#[test]
fn instances_that_differ_late_in_a_long_signature_read_differently() {
    let mut sketch = Sketch::new("");
    for last in ["Int64", "Float64"] {
        let names = (0..12).map(|position| format!("Argument{position}")).chain([last.to_owned()]);
        let arguments: Vec<_> = names.map(|name| sketch.core(&name, &[])).collect();
        let instance = sketch.call("f", 1, &arguments);
        sketch.compile(&[], &[(instance, 1, 0)]);
    }
    let instances = data_in(&sketch.finish(), Room::FULL)["functions"][0]["instances"].take();
    assert_ne!(instances[0]["signature"].as_str().unwrap(), instances[1]["signature"].as_str().unwrap());
}

#[test]
fn each_process_has_a_track_and_a_row() {
    let mut sketch = explosion("", 10);
    for kind in [ProcessKind::Worker, ProcessKind::Precompile { package: "A".into() }] {
        let mut child = Sketch::child(5, 10);
        let g = child.call("g", 2, &[]);
        child.compile(&[], &[(g, 3, 4)]);
        sketch.add_process(kind, child);
    }
    let data = data_in(&sketch.finish(), Room::FULL);
    let tracks = data["timeline"]["tracks"].as_array().unwrap();
    let names: Vec<_> = tracks.iter().map(|track| &track["name"]).collect();
    assert_eq!(names, ["thread 1", "child processes", "worker 1", "precompiling A"]);
    // The two children overlap, so each has a row.
    assert_eq!([&tracks[1]["spans"][0][2], &tracks[1]["spans"][1][2]], [0, 1]);
    assert_eq!(
        data["report"]["processes"][1],
        json!({"name": "worker 1", "start_s": 0.005, "elapsed_s": 0.017, "compiling_s": 0.007, "loading_s": 0.0})
    );
}

#[test]
fn what_does_not_fit_is_folded_and_said() {
    let room = Room { frames: 12, rows: 5, cards: 5, source_bytes: 10 };
    let data = data_in(&explosion(&"x = 1\r\n".repeat(50), 40).finish(), room);
    let flame = &data["flames"][0];
    assert_eq!(flame["folded"], "Folded into grey frames: 30 small frames with their callees, 57% of the width.");
    let own: u64 = flame["frames"].as_array().unwrap().iter().map(|frame| frame[2].as_u64().unwrap()).sum();
    assert_eq!((own, &flame["frames"][0][1]), (820_000, &json!(820_000)));
    assert!(
        data["timeline"]["folded"]
            .as_str()
            .unwrap()
            .starts_with("Folded together or left out: 109 spans shorter than 34 ms.")
    );
    assert_eq!(data["functions"][0]["variations"][0]["left_out"], 35);
    assert_eq!(
        (&data["files"][0]["excerpted"], &data["files"][0]["lines"][0]),
        (&json!(true), &json!([17, "x = 1", []]))
    );
}

#[test]
fn users_text_cannot_end_the_data_or_fill_a_placeholder() {
    let source = "</script><!--<script>{{script}}{{style}}{{data}}";
    let profile = explosion(source, 1).finish();
    let page = render(&Analysis::new(&profile), &Diagnosis::default()).unwrap();
    assert_eq!((page.matches("<script").count(), page.matches("</script").count()), (2, 2));
    let (_, rest) = page.split_once(r#"type="application/json">"#).unwrap();
    let data: Value = serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap();
    assert_eq!(data["files"][0]["lines"][0][1], source);
}

#[test]
fn text_that_swells_when_escaped_still_fits_the_limit() {
    let line = "\0".repeat(400) + "\n";
    let mut sketch = explosion(&line.repeat(Room::FULL.source_bytes / line.len()), 1);
    for index in 0..1500 {
        let instance = sketch.call(&format!("{index}{}", "<".repeat(300)), 1, &[]);
        sketch.compile(&[], &[(instance, 1, 0)]);
    }
    let profile = sketch.finish();
    assert!(json!(data_in(&profile, Room::FULL)).to_string().replace('<', "\\u003c").len() > 20_000_000);
    assert!(render(&Analysis::new(&profile), &Diagnosis::default()).unwrap().len() < 20_000_000);
}
