//! Precompile directives and a workload, as Julia files and as data.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::escape;
use super::format::{Seconds, duration, fit, plural, script_name};
use super::report::{SIGNATURE_WIDTH, Site};
use super::table::{Column, Table};
use crate::model::{Nanos, Profile};
use crate::precompile::{BASE, Directive, Group, Obstacle, Plan, Refusal, Trigger};

const COMMENT_WIDTH: usize = 100;
const LISTED_REFUSALS: usize = 20;
const QUOTED_LINES: usize = 40;

/// A module of its own keeps the package's names from hiding Base's, and the reverse.
pub fn directives(profile: &Profile, group: &Group) -> String {
    let package = group.package;
    let (count, time) = (plural(group.directives.len(), "directive"), duration(group.cost()));
    let home = if package == BASE { "any package's module".to_owned() } else { format!("`module {package}`") };
    let named: BTreeSet<&str> = group.directives.iter().flat_map(|directive| &directive.packages).copied().collect();
    let mut text = comment(&format!("{count} for {time} of compilation, from {}.", origin(profile)));
    text += &comment(&format!("Include this file last in {home}."));
    text += &comment("Each is in a `try`, so that a name which has since gone costs only that directive.");
    text += &format!("module {package}Directives\n\n");
    if !named.is_empty() {
        text += "# Reaches indirect dependencies too, which `import` cannot.\n\
                 function loaded_package(name::Symbol)\n    \
                     packages = Base.loaded_modules_array()\n    \
                     position = findfirst(package -> nameof(package) === name, packages)\n    \
                     return position === nothing ? nothing : packages[position]\n\
                 end\n";
        text.extend(named.iter().map(|name| format!("const {name} = loaded_package(:{name})\n")));
        text.push('\n');
    }
    for Directive { signature, cost, .. } in &group.directives {
        text += &format!("try precompile({signature}) catch end  # {}\n", duration(*cost));
    }
    text + "\nend\n"
}

/// As comments, by reason.
pub fn refusals(profile: &Profile, refused: &[Refusal]) -> String {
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
        for Refusal { instance, cost, .. } in refused.iter().take(LISTED_REFUSALS) {
            text += &comment(&format!("{:>9}  {}", duration(*cost), profile.show_signature(*instance, COMMENT_WIDTH)));
        }
        if refused.len() > LISTED_REFUSALS {
            text += &comment(&format!("{:>9}  and {} more", "", refused.len() - LISTED_REFUSALS));
        }
    }
    text
}

/// The calls are comments: a workload runs while the package is installed, and these may read, write or take hours.
pub fn workload(profile: &Profile, triggers: &[Trigger]) -> String {
    let mut text = comment(&format!("A workload skeleton, from {}.", origin(profile)));
    text += "# Add PrecompileTools to your package, and include this file last in its module.\n\
             using PrecompileTools: @compile_workload, @setup_workload\n\n\
             @setup_workload begin\n    \
                 # Make small inputs here, of the same types as the real ones.\n    \
                 @compile_workload begin\n        \
                     # Uncomment the calls that belong to the package, and give them those inputs.\n";
    for Trigger { location, code, cost, costliest } in triggers {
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
    let rows = groups.chain(left_out).filter(|&(count, ..)| count > 0);
    let columns = [("calls", Column::Number), ("time", Column::Number), ("package", Column::Text)];
    let row =
        |(count, time, what): (usize, Nanos, &str)| [super::format::count(count), duration(time), what.to_owned()];
    Table::new("", &columns).with_rows(rows, usize::MAX, row).terminal(width)
}

pub fn json(profile: &Profile, plan: &Plan, triggers: &[Trigger]) -> Value {
    let directive = |Directive { instance, signature, packages, cost }: &Directive| {
        json!({
            "function": profile.instance_name(*instance),
            "signature": signature,
            "packages": packages,
            "cost_s": Seconds(*cost),
        })
    };
    let group = |group: &Group| {
        let directives = Value::from_iter(group.directives.iter().map(directive));
        json!({ "name": group.package, "cost_s": Seconds(group.cost()), "directives": directives })
    };
    let refusal = |Refusal { instance, obstacle, cost }: &Refusal| {
        json!({
            "function": profile.instance_name(*instance),
            "signature": profile.show_signature(*instance, SIGNATURE_WIDTH),
            "obstacle": obstacle,
            "reason": obstacle.reason(),
            "cost_s": Seconds(*cost),
        })
    };
    let trigger = |Trigger { location, code, cost, .. }: &Trigger| {
        let Site { file, line, .. } = Site::new(profile, Some(*location));
        json!({ "file": file, "line": line, "code": code, "cost_s": Seconds(*cost) })
    };
    json!({
        "schema": 1,
        "packages": Value::from_iter(plan.groups.iter().map(group)),
        "refused": Value::from_iter(plan.refused.iter().map(refusal)),
        "under_min_cost": { "calls": plan.too_cheap.0, "cost_s": Seconds(plan.too_cheap.1) },
        "workload": Value::from_iter(triggers.iter().map(trigger)),
    })
}

fn origin(profile: &Profile) -> String {
    let script = script_name(&profile.run.script);
    format!("`jlat precompile` on a run of {script} in Julia {}", profile.run.julia_version)
}

/// One line. The space keeps a leading `=` from opening a block comment.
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
        let profile = sketch.finish();
        let analysis = Analysis::new(&profile);
        let text = refusals(&profile, &Plan::new(&analysis, 0).refused) + &workload(&profile, &triggers(&analysis, 0));
        let quoting: Vec<_> = text.split(['\r', '\n']).filter(|line| line.contains("exit()")).collect();
        assert_eq!(quoting.len(), 3, "{text}");
        assert!(quoting.iter().all(|line| line.trim_start().starts_with('#') && !line.contains("#=")), "{text}");
    }
}
