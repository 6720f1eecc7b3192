//! Picks the function to bisect from a recorded run.

use std::cmp::Reverse;

use anyhow::{Context, Result, anyhow, bail};
use rustc_hash::FxHashMap;

use crate::analysis::Analysis;
use crate::model::*;
use crate::rewrite::outline::{Outline, mark_stop};
use crate::syntax::{Definition, Node, Parsed, Sources, macro_name};

const SIGNATURE_WIDTH: usize = 100;
const SUGGESTIONS: usize = 4;
/// The compile that a time limit cut short is preferred unless another took this many times longer.
const STUCK_WEIGHT: Nanos = 4;

pub struct Subject {
    pub function: String,
    /// The signature as it is shown to users. `None` when the run never got past lowering the definition.
    pub signature: Option<String>,
    pub location: Location,
    /// Whether the run was stopped while this function was being compiled.
    pub stuck: bool,
    /// The run's time on the function and its callees. `lowering` is the part of it that lowered the definition.
    pub recorded: Nanos,
    pub lowering: Nanos,
    /// The callee that has most of the time and no source to cut, with the reason.
    pub in_place_of: Option<(String, &'static str)>,
    pub outline: Outline,
    pub(super) target: Option<Target>,
    /// A file's name, and its text with the statement marked at which a trial starts.
    pub(super) stop: (String, String),
}

/// What to compile, as Julia code.
pub(super) struct Target {
    pub module: String,
    pub signature: String,
    /// How many arguments of a keyword body are keywords.
    pub keywords: usize,
}

/// `wanted` is a name, a name with its module, or `FILE:LINE` of a definition.
pub fn choose(analysis: &Analysis, wanted: Option<&str>) -> Result<Subject> {
    let chooser = Chooser { analysis, profile: analysis.profile, sources: Sources::new(analysis.profile) };
    let ranking = chooser.rank(wanted);
    let top = ranking.first().map_or(0, |&(_, cost)| cost);
    if let Some(subject) = chooser.stuck_in_lowering(wanted, if wanted.is_some() { 0 } else { top }) {
        return subject;
    }
    let Some(&(instance, _)) = ranking.first() else {
        match wanted {
            Some(name) => bail!("the run compiled no function `{name}`{}", chooser.suggestions()),
            None => bail!("the run compiled no function of yours; `jlat profile` shows where its time went"),
        }
    };
    match chooser.outline(instance) {
        Ok(outline) => chooser.subject(instance, outline, wanted.is_none()),
        Err(reason) => {
            let profile = analysis.profile;
            let name = match profile.method_of(instance) {
                Some(method) => {
                    format!("`{}` ({})", profile.instance_name(instance), profile.brief_location(method.location))
                }
                None => "the costliest code".to_owned(),
            };
            bail!("{name} has no source to cut: it {reason}{}", chooser.suggestions())
        }
    }
}

struct Chooser<'a> {
    analysis: &'a Analysis<'a>,
    profile: &'a Profile,
    sources: Sources<'a>,
}

impl Chooser<'_> {
    /// Ranks instances by the compile time that is charged to them, costliest first.
    ///
    /// Work goes to the nearest caller that is `wanted`, or without that to the nearest of the user's that can be cut.
    fn rank(&self, wanted: Option<&str>) -> Vec<(InstanceId, Nanos)> {
        let (analysis, profile) = (self.analysis, self.profile);
        let mut fits: FxHashMap<Option<MethodId>, bool> = FxHashMap::default();
        let mut costs: FxHashMap<InstanceId, Nanos> = FxHashMap::default();
        let stuck = self.stuck_instance();
        let mut stuck_owner = None;
        for instance in profile.instance_ids().filter(|&instance| analysis.cost(instance).total > 0) {
            let nearest = analysis.callers(instance).find(|&caller| {
                *fits.entry(profile[caller].method).or_insert_with(|| match wanted {
                    Some(name) => profile[caller].method.is_some_and(|method| self.is_named(method, name)),
                    None => self.outline(caller).is_ok(),
                })
            });
            let users = || analysis.callers(instance).find(|&caller| profile.owner(caller) == Owner::User);
            // Library code that top-level code calls has no caller to charge. It is ranked only if its compile hung.
            let by_itself = (stuck == Some(instance)).then_some(instance);
            let Some(owner) = nearest.or_else(|| users().or(by_itself).filter(|_| wanted.is_none())) else { continue };
            *costs.entry(owner).or_default() += analysis.cost(instance).total;
            stuck_owner = if stuck == Some(instance) { Some(owner) } else { stuck_owner };
        }
        let weigh = |(owner, cost)| (owner, if stuck_owner == Some(owner) { cost * STUCK_WEIGHT } else { cost });
        let mut ranking: Vec<_> = costs.into_iter().map(weigh).collect();
        ranking.sort_by_key(|&(instance, cost)| (Reverse(cost), instance));
        ranking
    }

    fn stuck_instance(&self) -> Option<InstanceId> {
        let open = self.profile.unfinished.iter().map(|&node| &self.profile[node]);
        open.filter(|node| node.instance.is_some()).max_by_key(|node| node.own)?.instance
    }

    fn is_named(&self, method: MethodId, wanted: &str) -> bool {
        let (name, Method { module, location, .. }) = (self.profile.function_name(method), &self.profile[method]);
        let qualified = format!(".{}.{name}", &self.profile[*module]);
        let place = format!("/{}:{}", &self.profile[location.file], location.line);
        wanted == name || qualified.ends_with(&format!(".{wanted}")) || place.ends_with(&format!("/{wanted}"))
    }

    fn suggestions(&self) -> String {
        let mut names: Vec<String> = Vec::new();
        for (instance, _) in self.rank(None) {
            let name = format!("`{}`", self.profile.instance_name(instance));
            if names.len() < SUGGESTIONS && !names.contains(&name) && self.outline(instance).is_ok() {
                names.push(name);
            }
        }
        match names.is_empty() {
            true => "\n`jlat profile` shows where the time went.".to_owned(),
            false => format!("\nWith `--function`, these can be bisected, costliest first: {}.", names.join(", ")),
        }
    }

    /// The error says why the function cannot be cut, as the rest of a sentence that starts with "it".
    fn outline(&self, instance: InstanceId) -> Result<Outline, &'static str> {
        let profile = self.profile;
        let id = profile[instance].method.ok_or("is at top level; put it in a function")?;
        let Method { location, function, generated, .. } = profile[id];
        if profile.source(location.file).is_none() {
            return Err(match profile.method_owner(id) {
                Owner::User => "is built with `eval` at run time",
                Owner::Package => "belongs to an installed package",
                Owner::Base => "belongs to Julia itself",
            });
        }
        if generated {
            return Err("is `@generated`, so its statements exist only at run time");
        }
        if profile[function].kind == TypeKind::Closure {
            return Err("is a closure or a local function, which cannot be defined again by itself");
        }
        let parsed =
            self.sources.file(location.file).ok_or("is in a file that is too large or too deeply nested to parse")?;
        let definition = parsed.definition_of(location.line, &profile.function_name(id));
        Outline::new(&parsed, &definition.ok_or("is built by a macro or with `eval` at run time")?)
    }

    fn subject(&self, instance: InstanceId, outline: Outline, was_chosen: bool) -> Result<Subject> {
        let (analysis, profile) = (self.analysis, self.profile);
        let method = profile.method_of(instance).context("top-level code has no method")?;
        let function = profile.instance_name(instance);
        let signature = profile.type_as_code(profile[instance].signature).with_context(|| {
            format!("the signature of `{function}` cannot be written as code; `jlat why {function}` shows its shape")
        })?;
        let unwritten = profile.arguments(instance).len() - profile.written_arguments(instance).0.len();
        let keywords = if method.role == Role::KeywordBody { unwritten.saturating_sub(1) } else { 0 };

        let leads_to = |callee: &InstanceId| analysis.callers(*callee).any(|caller| caller == instance);
        let callees: Vec<InstanceId> = profile.instance_ids().filter(leads_to).collect();
        let compile: Nanos = callees.iter().map(|&callee| analysis.cost(callee).total).sum();
        let lowering = self.lowering_time(method.location, &outline);
        let costliest = callees.iter().copied().max_by_key(|&callee| analysis.cost(callee).total).filter(|&callee| {
            was_chosen && profile.owner(callee) == Owner::User && analysis.cost(callee).total > compile / 2
        });
        let in_place_of =
            costliest.and_then(|callee| Some((profile.instance_name(callee), self.outline(callee).err()?)));
        let node = analysis.nodes_of(instance).first().copied().unwrap_or(NodeId::ROOT);
        let statement = self.statement_of(node).or_else(|| self.statement_behind_task(node));
        Ok(Subject {
            function,
            signature: Some(profile.show_signature(instance, SIGNATURE_WIDTH)),
            location: method.location,
            stuck: self.stuck_instance().is_some_and(|stuck| callees.contains(&stuck)),
            recorded: compile + lowering,
            lowering,
            in_place_of,
            outline,
            target: Some(Target { module: profile[method.module].to_owned(), signature, keywords }),
            stop: self.stop(statement)?,
        })
    }

    fn lowering_time(&self, definition: Location, outline: &Outline) -> Nanos {
        let last_line = outline.statements.last().map_or(0, |last| *last.lines.end());
        // A docstring or a macro may start the statement a little earlier, which only makes this an underestimate.
        let is_within = |at: Location| at.file == definition.file && (definition.line..=last_line).contains(&at.line);
        let nodes = self.profile.nodes.iter().filter(|node| node.phase.is_front_end());
        nodes.filter(|node| node.line.is_some_and(is_within)).map(|node| node.own).sum()
    }

    /// A definition that never got through macro expansion and lowering has no signature yet.
    fn stuck_in_lowering(&self, wanted: Option<&str>, longer_than: Nanos) -> Option<Result<Subject>> {
        let profile = self.profile;
        let is_lowering = |node: &&NodeId| matches!(profile[**node].phase, Phase::Macro | Phase::Lower);
        let &node = profile.unfinished.iter().find(is_lowering)?;
        let statement = self.statement_of(node).filter(|_| profile[node].total * STUCK_WEIGHT > longer_than)?;
        let parsed = self.sources.file(statement.file)?;
        let definition =
            parsed.top_level_statement_at(statement.line)?.descendants().find_map(|n| Definition::of(&n))?;
        if wanted.is_some_and(|name| name != definition.name) {
            return None;
        }
        let location = Location { line: parsed.first_line(&definition.node), ..statement };
        let outline = Outline::new(&parsed, &definition).ok()?;
        Some(self.stop(Some(statement)).map(|stop| Subject {
            function: definition.name,
            signature: None,
            location,
            stuck: true,
            recorded: profile[node].total,
            lowering: 0,
            in_place_of: None,
            outline,
            target: None,
            stop,
        }))
    }

    /// The user's top-level statement that led to a node. There is none under `@main` or an exit hook.
    fn statement_of(&self, node: NodeId) -> Option<Location> {
        let profile = self.profile;
        let nodes = || profile.ancestors(node).map(|node| &profile[node]);
        let statements = nodes().filter_map(|node| match node.activity {
            Activity::Statement(location) => Some(location),
            // In a module, a statement is lowered before its own span begins.
            Activity::Lower { location } => location,
            _ => None,
        });
        // The portable probes see no statements.
        let frames = nodes().flat_map(|node| profile.frames_of(node.stack));
        let top_level = frames.filter(|frame| &profile[frame.function] == "top-level scope");
        statements.chain(top_level.filter_map(|frame| frame.location)).find(|&location| profile.is_user_line(location))
    }

    /// Finds a statement for work on another task: the one that spawned the task, or else the one running at the time.
    fn statement_behind_task(&self, node: NodeId) -> Option<Location> {
        let profile = self.profile;
        let frames = profile.ancestors(node).flat_map(|node| profile.frames_of(profile[node].stack));
        // A task's own closure is compiled before it has a frame.
        let compiling = profile.ancestors(node).filter_map(|node| profile.method_of(profile[node].instance?));
        let lines = compiling.map(|method| method.location).chain(frames.filter_map(|frame| frame.location));
        let outermost = lines.filter(|&line| profile.is_user_line(line)).last();
        let spawning =
            outermost.filter(|at| self.sources.file(at.file).is_some_and(|parsed| spawns_at(&parsed, at.line)));
        let running = profile.nodes.iter().filter(|other| (other.start..=other.end).contains(&profile[node].start));
        spawning.or_else(|| {
            running.rev().find_map(|other| match other.activity {
                Activity::Statement(location) if profile.is_user_line(location) => Some(location),
                _ => None,
            })
        })
    }

    fn stop(&self, statement: Option<Location>) -> Result<(String, String)> {
        let profile = self.profile;
        let script = || profile.user_files().into_iter().find(|&file| profile[file] == profile.run.script);
        let file = statement.map(|statement| statement.file).or_else(script).context("the profile lacks the script")?;
        let too_large = || anyhow!("{} is too large or too deeply nested to parse", profile.short_path(file));
        let parsed = self.sources.file(file).ok_or_else(too_large)?;
        let unread = || {
            format!(
                "the statement of {} at which a trial starts has syntax that jlat cannot read",
                profile.short_path(file)
            )
        };
        Ok((
            profile[file].to_owned(),
            mark_stop(&parsed, statement.map(|statement| statement.line)).with_context(unread)?,
        ))
    }
}

/// Whether top-level code starts a task that has this line in it.
fn spawns_at(parsed: &Parsed, line: u32) -> bool {
    let spawns = |node: &Node| matches!(macro_name(node).as_deref(), Some("@spawn" | "@async"));
    parsed.definition_at(line).is_none() && parsed.nodes_at(line).iter().any(spawns)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::sketch::Sketch;

    const SOURCE: &str = "function cheap(x)\n  sum(x)\nend\nfunction costly(x)\n  x\nend\n@make made\ncheap(1)\n";

    /// `cheap` takes 10 ms and leads to `sum`, `costly` takes 300 ms, and `made` has no definition in the source.
    fn choose_in(sum_ms: u64, made_ms: u64, wanted: Option<&str>) -> Result<Subject> {
        let mut sketch = Sketch::new(SOURCE);
        let int = sketch.core("Int64", &[]);
        let [cheap, costly, made] =
            [("cheap", 1), ("costly", 4), ("made", 7)].map(|(f, at)| sketch.call(f, at, &[int]));
        let sum = sketch.base_call("sum", &[int]);
        for work in [&[(cheap, 5, 5), (sum, sum_ms, 0)][..], &[(costly, 100, 200)], &[(made, made_ms, 0)]] {
            sketch.compile(&[("top-level scope", 8)], work);
        }
        choose(&Analysis::new(&sketch.finish()), wanted)
    }

    #[test]
    fn library_work_counts_for_the_function_that_led_to_it() {
        assert_eq!(choose_in(100, 1, None).unwrap().function, "costly");
        let subject = choose_in(400, 1, None).unwrap();
        assert_eq!((subject.function.as_str(), subject.recorded), ("cheap", 410 * MILLISECOND));
        assert_eq!(subject.target.unwrap().signature, "Tuple{typeof(Main.cheap), Int64}");
        assert!(subject.stop.1.ends_with("@make made\nMain.JlatBisect.@arrive(begin cheap(1)\nend)\n"));
    }

    #[test]
    fn a_trial_starts_before_the_task_that_first_called_the_function() {
        let mut sketch = Sketch::new("work() = 1\ntask = Threads.@spawn work()\nfetch(task)\n");
        let (closure, work) = (sketch.call("1#2", 2, &[]), sketch.call("work", 1, &[]));
        sketch.compile(&[], &[(closure, 1, 0), (work, 100, 0)]);
        let subject = choose(&Analysis::new(&sketch.finish()), Some("work")).unwrap();
        assert!(subject.stop.1.contains("@arrive(begin task = "), "{}", subject.stop.1);
    }

    #[test]
    fn a_function_can_be_named_in_three_ways() {
        for wanted in ["cheap", "Main.cheap", "main.jl:1"] {
            assert_eq!(choose_in(1, 1, Some(wanted)).unwrap().function, "cheap");
        }
    }

    #[test]
    fn a_function_without_source_is_refused_with_others_to_try() {
        let error = |made_ms, wanted| choose_in(1, made_ms, wanted).err().unwrap().to_string();
        assert_eq!(
            error(900, None),
            "`made` (main.jl:7) has no source to cut: it is built by a macro or with `eval` at run time\n\
             With `--function`, these can be bisected, costliest first: `costly`, `cheap`."
        );
        assert!(error(1, Some("sum")).contains("it belongs to Julia itself"));
        assert!(error(1, Some("heap")).starts_with("the run compiled no function `heap`"));
    }
}
