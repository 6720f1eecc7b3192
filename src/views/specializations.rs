//! `jlat specializations`: how often each function was compiled, and what differed between the times.

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::format::{Seconds, bytes, cell, count, plural};
use super::lookalikes;
use super::page::Page;
use super::report::{SCHEMA, SIGNATURE_WIDTH, Site, Sizes};
use super::signatures::{self, varying};
use super::table::Column::{Code, Number, Text, Wrapped};
use super::table::Table;
use crate::analysis::Analysis;
use crate::analysis::listing::{FunctionListing, MethodListing};
use crate::model::{InstanceId, Measure, Profile, Role, TOP_LEVEL};

#[derive(Debug, Serialize)]
pub struct Specializations {
    pub schema: u32,
    pub functions: Vec<FunctionRow>,
    pub instances: Vec<InstanceRow>,
}

#[derive(Debug, Serialize)]
pub struct FunctionRow {
    pub function: String,
    pub module: String,
    /// The instances that were inferred or compiled in this run.
    pub specializations: usize,
    pub methods: usize,
    pub total_s: Seconds,
    pub varies: Vec<String>,
    /// Whether `instances` lists every instance of the function, also those that this run did not compile.
    pub complete: bool,
}

#[derive(Debug, Serialize)]
pub struct InstanceRow {
    pub function: String,
    pub signature: String,
    pub module: String,
    #[serde(flatten)]
    pub site: Site,
    /// `plain`, `constructor`, `keyword-sorter` or `keyword-body`.
    pub role: &'static str,
    /// `run` or `image`.
    pub origin: &'static str,
    /// Whether it was inferred or compiled in this run.
    pub compiled: bool,
    pub total_s: Seconds,
    /// Estimated from samples, with `--sample`.
    pub run_s: Option<Seconds>,
    pub returns: Option<String>,
    #[serde(flatten)]
    pub sizes: Sizes,
}

impl Specializations {
    pub fn new(analysis: &Analysis, functions: &[FunctionListing]) -> Self {
        let (profile, run_times) = (analysis.profile, analysis.run_times());
        let row = |&instance: &InstanceId| InstanceRow {
            function: profile.instance_name(instance),
            signature: profile.show_signature(instance, SIGNATURE_WIDTH),
            module: profile.method_of(instance).map_or("Main", |method| &profile[method.module]).to_owned(),
            site: Site::of_instance(profile, instance),
            role: match profile.method_of(instance).map_or(Role::Plain, |method| method.role) {
                Role::Plain => "plain",
                Role::Constructor => "constructor",
                Role::KeywordSorter => "keyword-sorter",
                Role::KeywordBody => "keyword-body",
            },
            origin: origin(profile, instance),
            compiled: analysis.cost(instance).compiled,
            total_s: Seconds(analysis.cost(instance).total),
            run_s: run_times.as_ref().map(|times| Seconds(times.get(&instance).copied().unwrap_or(0))),
            returns: profile[instance].returns.map(|returns| profile.show_type(returns, SIGNATURE_WIDTH)),
            sizes: Sizes::of(profile, &[instance]),
        };
        let methods = functions.iter().flat_map(|function| &function.methods);
        Self {
            schema: SCHEMA,
            functions: functions.iter().map(|function| FunctionRow::new(profile, function)).collect(),
            instances: methods.flat_map(|method| &method.instances).map(row).collect(),
        }
    }
}

impl FunctionRow {
    pub fn new(profile: &Profile, listing: &FunctionListing) -> Self {
        let method = listing.methods.first().and_then(|first| first.method);
        Self {
            function: method.map_or_else(|| TOP_LEVEL.to_owned(), |method| profile.function_name(method)),
            module: listing.function.map_or("Main", |function| &profile[profile[function].module]).to_owned(),
            specializations: listing.compiled.len(),
            methods: listing.methods.iter().filter(|method| method.compiled > 0).count(),
            total_s: Seconds(listing.total),
            varies: varying(profile, &listing.compiled),
            complete: listing.is_complete,
        }
    }
}

fn origin(profile: &Profile, instance: InstanceId) -> &'static str {
    if profile[instance].in_image { "image" } else { "run" }
}

/// One row for each function that the run compiled.
pub fn overview(profile: &Profile, functions: &[FunctionListing], rows: usize, width: usize) -> String {
    let compiled = || functions.iter().filter(|function| function.total > 0 || !function.compiled.is_empty());
    let mut page = Page::new(width);
    page.paragraph(&format!(
        "{} of {} took {}.",
        plural(compiled().map(|function| function.compiled.len()).sum(), "specialization"),
        plural(compiled().count(), "function"),
        Seconds(compiled().map(|function| function.total).sum()),
    ));
    let columns = [("time", Number), ("count", Number), ("function", Code), ("module", Code), ("what varies", Wrapped)];
    let mut table = Table::new("Functions", &columns).with_rows(compiled(), rows, |function| {
        let row = FunctionRow::new(profile, function);
        [row.total_s.to_string(), count(row.specializations), row.function, row.module, cell(row.varies.first())]
    });
    // A narrow table has modules only where it takes them to tell two functions apart.
    let names: FxHashSet<&String> = table.rows.iter().map(|row| &row[2]).collect();
    if width < 100 && names.len() == table.rows.len() {
        table.rows.iter_mut().for_each(|row| row[3].clear());
    }
    page.table(&table);
    page.gap();
    page.hint("Times are without callees. `--function NAME` lists the instances.");
    page.finish()
}

/// Each instance, under its method.
pub fn instances(analysis: &Analysis, functions: &[FunctionListing], rows: usize, width: usize) -> String {
    let (profile, run_times) = (analysis.profile, analysis.run_times());
    let mut page = Page::new(width);
    for function in functions {
        let row = FunctionRow::new(profile, function);
        let all = function.methods.iter().map(|method| method.instances.len()).sum();
        page.heading(&format!(
            "{}.{}: {} of {}, {} compiled in this run in {}",
            row.module,
            row.function,
            plural(all, "instance"),
            plural(function.methods.len(), "method"),
            count(row.specializations),
            row.total_s,
        ));
        row.varies.iter().take(3).for_each(|varies| page.labelled(Default::default(), "  varies: ", varies));
        if !row.complete {
            let why = match profile.instances_listed {
                Some(_) => "It gained no instance in the run; `jlat profile --all-instances` records them all.",
                None => "They could not be listed as the run ended.",
            };
            page.hint(&format!("It may have more instances than these. {why}"));
        }
        for method in &function.methods {
            let columns = [("time", Number), ("run", Number), ("native", Number), ("origin", Text), ("instance", Code)];
            let mut table =
                Table::new(title(profile, method, width), &columns).with_rows(&method.instances, rows, |&instance| {
                    [
                        cell(Some(analysis.cost(instance).total).filter(|&time| time > 0).map(Seconds)),
                        cell(
                            run_times.as_ref().and_then(|times| Some(format!("~{}", Seconds(*times.get(&instance)?)))),
                        ),
                        cell(profile[instance].size(Measure::NativeBytes).map(|size| bytes(size.into()))),
                        origin(profile, instance).to_owned(),
                        String::new(),
                    ]
                });
            table.fill(4, width, |row, room| profile.show_signature(method.instances[row], room));
            let texts: Vec<&str> = table.rows.iter().map(|row| row[4].as_str()).collect();
            table.remarks = lookalikes::remarks(analysis, &method.instances[..texts.len()], &texts);
            page.table(&table);
        }
    }
    page.finish()
}

fn title(profile: &Profile, listing: &MethodListing, width: usize) -> String {
    let Some(method) = listing.method else { return TOP_LEVEL.to_owned() };
    let place = format!(" @ {} {}", &profile[profile[method].module], profile.brief_location(profile[method].location));
    signatures::method(profile, method, width.saturating_sub(place.len()).max(width / 3)) + &place
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::selection::Selection;
    use crate::model::sketch::Sketch;

    fn lines_with(text: &str, part: &str) -> Vec<String> {
        let text = anstream::adapter::strip_str(text).to_string();
        text.lines().filter(|line| line.contains(part)).map(|line| line.trim().to_owned()).collect()
    }

    #[test]
    fn rows_that_are_cut_to_one_text_say_what_differs() {
        let mut sketch = Sketch::new("");
        let (long, short) = (sketch.user_type(&"L".repeat(30), &[]), sketch.user_type("Short", &[]));
        for (first, last, time) in [(long, "Float32", 3), (long, "Float64", 2), (short, "Float64", 1)] {
            let last = sketch.core(last, &[]);
            let f = sketch.call("f", 1, &[first, long, last]);
            sketch.compile(&[], &[(f, time, 0)]);
        }
        let profile = sketch.finish();
        let analysis = Analysis::new(&profile);
        let functions = analysis.listing(&Selection::new(&profile, Some("f"), None));
        let remarks = |width| lines_with(&instances(&analysis, &functions, 9, width), ": `Float");
        assert_eq!(remarks(70), ["argument 3 (c): `Float32`", "argument 3 (c): `Float64`"]);
        assert_eq!(remarks(120), [""; 0]);
    }

    #[test]
    fn a_narrow_overview_has_modules_only_for_functions_of_one_name() {
        let rows_with_module = |other: &str| {
            let mut sketch = Sketch::new("");
            for (module, name) in [("Plots", "draw"), ("Makie", other)] {
                let method = sketch.method(module, name, 1);
                let instance = sketch.instance(method, &[]);
                sketch.compile(&[], &[(instance, 1, 1)]);
            }
            let profile = sketch.finish();
            let functions = Analysis::new(&profile).listing(&Selection::new(&profile, None, None));
            lines_with(&overview(&profile, &functions, 9, 80), "Makie").len()
        };
        assert_eq!(["draw", "plot"].map(rows_with_module), [1, 0]);
    }
}
