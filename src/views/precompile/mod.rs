//! Precompile directives and a workload, as Julia files and as data.

pub mod trial;

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::escape;
use super::format::{Seconds, duration, fit, list, plural, script_name};
use super::report::{SIGNATURE_WIDTH, Site};
use super::table::{Column, Table};
use crate::model::{Nanos, Profile};
use crate::precompile::{BASE, Directive, Group, Listing, MARK, Obstacle, Plan, Refusal, Trigger};

const COMMENT_WIDTH: usize = 100;
const LISTED_REFUSALS: usize = 20;
const QUOTED_LINES: usize = 40;

pub fn listing(group: &Group) -> Listing {
    let mut listing = Listing::default();
    for Directive { signature, packages, other_streams, script_data, cost, .. } in &group.directives {
        let held = format!(", only for the script's own :{}", script_data.join(", :"));
        let held = if script_data.is_empty() { String::new() } else { escape::terminal(fit(&held, COMMENT_WIDTH)) };
        listing.packages.extend(packages.iter().map(|&name| name.to_owned()));
        listing.lines.push((signature.clone(), duration(*cost) + &held));
        listing.lines.extend(other_streams.iter().map(|other| (other.clone(), "the same for another stdout".into())));
    }
    listing
}

pub fn file(profiles: &[Profile], package: &str, listing: &Listing) -> String {
    let home = if package == BASE { "any package's module".to_owned() } else { format!("`module {package}`") };
    let header = [
        format!("{}, from {}.", plural(listing.lines.len(), "directive"), origin(profiles)),
        format!("Include this file last in {home}."),
        "Each is in a `try`, so that a name which has since gone costs only that directive.".to_owned(),
    ];
    header.map(|line| comment(&line)).concat() + &listing.code(package)
}

/// The calls that cannot be precompiled, as Julia comments that are grouped by reason.
pub fn refusals(refused: &[Refusal]) -> String {
    let mut by_obstacle: BTreeMap<Obstacle, Vec<&Refusal>> = BTreeMap::new();
    refused.iter().for_each(|refusal| by_obstacle.entry(refusal.obstacle).or_default().push(refusal));
    let mut text = String::new();
    for (obstacle, refused) in by_obstacle {
        let (count, time) = (plural(refused.len(), "call"), duration(refused.iter().map(|refusal| refusal.cost).sum()));
        text += &format!(
            "\n{}{}",
            comment(&format!("Cannot be precompiled: {count}, {time}.")),
            comment(obstacle.reason())
        );
        for Refusal { profile, instance, cost, .. } in refused.iter().take(LISTED_REFUSALS) {
            text += &comment(&format!("{:>9}  {}", duration(*cost), profile.show_signature(*instance, COMMENT_WIDTH)));
        }
        if refused.len() > LISTED_REFUSALS {
            text += &comment(&format!("{:>9}  and {} more", "", refused.len() - LISTED_REFUSALS));
        }
    }
    text
}

/// A PrecompileTools skeleton. Its calls are commented out, since a workload runs whenever the package is precompiled,
/// and these may read or write files, or take hours.
pub fn workload(profiles: &[Profile], triggers: &[Trigger]) -> String {
    let mut text = comment(&format!("A workload skeleton, from {}.", origin(profiles)));
    text += "# Add PrecompileTools to your package, and include this file last in its module.\n\
             using PrecompileTools: @compile_workload, @setup_workload\n\n\
             @setup_workload begin\n    \
                 # Make small inputs here, of the same types as the real ones.\n    \
                 @compile_workload begin\n        \
                     # Uncomment the calls that belong to the package, and give them those inputs.\n";
    for Trigger { profile, location, code, cost, costliest } in triggers {
        let (place, call) = (profile.brief_location(*location), profile.show_signature(*costliest, 60));
        let heading = format!("{place}: {}, most of all for {call}", duration(*cost));
        let lines = code.lines().take(QUOTED_LINES).map(|line| fit(&line.replace('\t', "    "), SIGNATURE_WIDTH));
        let rest = code.lines().nth(QUOTED_LINES).map(|_| "…".to_owned());
        text += &format!("\n        #{}", comment(&heading));
        text.extend(lines.chain(rest).map(|line| format!("        {}", comment(&line))));
    }
    text + "    end\nend\n"
}

/// What each package stands to gain, and what none can.
pub fn summary(plan: &Plan, width: usize) -> String {
    let groups = plan.groups.iter().map(|group| {
        let package = if group.package == BASE { "Base (any package can include these)" } else { group.package };
        (group.directives.len(), group.cost(), package)
    });
    let refused: Nanos = plan.refused.iter().map(|refusal| refusal.cost).sum();
    let left_out = [
        (plan.refused.len(), refused, "cannot be precompiled"),
        (plan.too_cheap.0, plan.too_cheap.1, "under --min-cost"),
    ];
    let directives = plan.groups.iter().flat_map(|group| &group.directives);
    let special: Vec<Nanos> = directives.filter(|it| !it.script_data.is_empty()).map(|it| it.cost).collect();
    let special = (special.len(), special.iter().sum(), "of those, only for names that the script chose");
    let rows = groups.chain([special]).chain(left_out).filter(|&(count, ..)| count > 0);
    let columns = [("calls", Column::Number), ("time", Column::Number), ("package", Column::Text)];
    let row =
        |(count, time, what): (usize, Nanos, &str)| [super::format::count(count), duration(time), what.to_owned()];
    Table::new("", &columns).with_rows(rows, usize::MAX, row).terminal(width)
}

pub fn json(plan: &Plan, triggers: &[Trigger]) -> Value {
    let directive =
        |Directive { profile, instance, signature, packages, other_streams, script_data, cost }: &Directive| {
            json!({
                "function": profile.instance_name(*instance),
                "signature": signature,
                "packages": packages,
                "other_streams": other_streams,
                "script_data": script_data,
                "cost_s": Seconds(*cost),
            })
        };
    let group = |group: &Group| {
        let directives = Value::from_iter(group.directives.iter().map(directive));
        json!({ "name": group.package, "cost_s": Seconds(group.cost()), "directives": directives })
    };
    let refusal = |Refusal { profile, instance, obstacle, cost }: &Refusal| {
        json!({
            "function": profile.instance_name(*instance),
            "signature": profile.show_signature(*instance, SIGNATURE_WIDTH),
            "obstacle": obstacle,
            "reason": obstacle.reason(),
            "cost_s": Seconds(*cost),
        })
    };
    let trigger = |Trigger { profile, location, code, cost, .. }: &Trigger| {
        let Site { file, line, .. } = Site::new(profile, Some(*location));
        json!({ "file": file, "line": line, "code": code, "cost_s": Seconds(*cost) })
    };
    json!({
        "schema": super::report::SCHEMA,
        "packages": Value::from_iter(plan.groups.iter().map(group)),
        "refused": Value::from_iter(plan.refused.iter().map(refusal)),
        "under_min_cost": { "calls": plan.too_cheap.0, "cost_s": Seconds(plan.too_cheap.1) },
        "workload": Value::from_iter(triggers.iter().map(trigger)),
    })
}

fn origin(profiles: &[Profile]) -> String {
    let describe =
        |Profile { run, .. }: &Profile| format!("{} in Julia {}", script_name(&run.script), run.julia_version);
    let mut runs: Vec<String> = profiles.iter().map(describe).collect();
    runs.dedup();
    format!("{MARK} on {} of {}", if profiles.len() == 1 { "a run" } else { "runs" }, list(&runs))
}

/// One line of Julia comment. The space after `#` keeps a leading `=` from opening a block comment.
fn comment(text: &str) -> String {
    format!("# {}", escape::terminal(text)).trim_end().to_owned() + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::Analysis;
    use crate::model::sketch::Sketch;
    use crate::precompile::triggers;

    #[test]
    fn the_users_text_stays_in_comments() {
        let mut sketch = Sketch::new("=\rexit()");
        let instance = sketch.call("f\nexit()", 1, &[]);
        sketch.compile(&[("top-level scope", 1)], &[(instance, 5, 0)]);
        let profiles = [sketch.finish()];
        let analyses = [Analysis::new(&profiles[0])];
        let text = refusals(&Plan::new(&analyses, Default::default()).refused)
            + &workload(&profiles, &triggers(&analyses[0], 0));
        let quoting: Vec<_> = text.split(['\r', '\n']).filter(|line| line.contains("exit()")).collect();
        assert_eq!(quoting.len(), 3, "{text}");
        assert!(quoting.iter().all(|line| line.trim_start().starts_with('#') && !line.contains("#=")), "{text}");
    }
}
