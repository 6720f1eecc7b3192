//! The page's table of functions, down to the forms that a varying argument takes.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::lexicon::Lexicon;
use super::{Room, cut};
use crate::analysis::Analysis;
use crate::analysis::functions::FunctionCost;
use crate::analysis::variation::{Argument, Variation, variations};
use crate::model::{InstanceId, Measure, Nanos, Owner, Profile, TypeId};
use crate::views::flamegraph::labels::MAX_WIDTH;
use crate::views::format::{Seconds, fit, plural};
use crate::views::report::{SIGNATURE_WIDTH, Site};

const MAX_VARIATIONS: usize = 3;
/// A function's lists are cut to a length between these two. The costlier the function, the longer they are.
const MOST_ROWS: usize = 200;
const FEWEST_ROWS: usize = 3;
const FORM_WIDTH: usize = 80;
const SHORT_SIGNATURE_WIDTH: usize = 120;

#[derive(Serialize)]
pub struct PageFunction {
    /// The name of this function in the page's address. It stays the same from run to run.
    id: String,
    /// The name to show. It includes the module if another function has the same name.
    name: String,
    module: String,
    owner: Owner,
    specializations: usize,
    total_s: Seconds,
    methods: Vec<PageMethod>,
    variations: Vec<VariationRow>,
    instances: Vec<PageInstance>,
}

#[derive(Serialize)]
struct PageMethod {
    #[serde(flatten)]
    site: Site,
    specializations: usize,
}

#[derive(Serialize)]
pub struct VariationRow {
    text: String,
    forms: Vec<FormRow>,
    left_out: usize,
}

#[derive(Serialize)]
struct FormRow {
    text: String,
    specializations: usize,
    total_s: Seconds,
}

#[derive(Serialize)]
struct PageInstance {
    signature: String,
    /// The label of the line that first needed it.
    line: Option<usize>,
    total_s: Seconds,
    native_bytes: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Form {
    Count(usize),
    Type(TypeId),
}

/// What varies in each function. This needs no lexicon, so it can be worked out beside the rest of the page.
pub fn variation_rows(analysis: &Analysis, functions: &[FunctionCost], room: Room) -> Vec<Vec<VariationRow>> {
    let of_function = |(cost, rank): (&FunctionCost, usize)| {
        let instances: Vec<InstanceId> = cost.specializations().collect();
        let varying = if instances.len() > 1 { variations(analysis.profile, &instances) } else { Vec::new() };
        let row = |variation| variation_row(analysis, variation, &instances, rows_at(rank, room));
        varying.iter().take(MAX_VARIATIONS).map(row).collect()
    };
    functions.iter().zip(1..).map(of_function).collect()
}

fn rows_at(rank: usize, room: Room) -> usize {
    (room.rows / rank).clamp(FEWEST_ROWS, MOST_ROWS)
}

/// `varying` is what `variation_rows` gives for the same functions.
pub fn rows(
    analysis: &Analysis,
    functions: &[FunctionCost],
    varying: Vec<Vec<VariationRow>>,
    lexicon: &mut Lexicon,
    room: Room,
) -> Vec<PageFunction> {
    let mut namesakes: FxHashMap<&str, usize> = FxHashMap::default();
    functions.iter().for_each(|cost| *namesakes.entry(&cost.name).or_default() += 1);
    let mut ids: FxHashMap<String, usize> = FxHashMap::default();
    let rows = functions.iter().zip(varying).zip(1..).map(|((cost, variations), rank)| {
        let mut row = row(analysis, cost, variations, lexicon, rows_at(rank, room));
        if namesakes[&*cost.name] > 1 {
            row.name = format!("{}.{}", row.module.strip_prefix("Main.").unwrap_or(&row.module), row.name);
        }
        // Two closures on one line have one name, and so have the functions of a module that was defined twice.
        let seen = *ids.entry(row.id.clone()).and_modify(|seen| *seen += 1).or_insert(1);
        if seen > 1 {
            row.id += &format!("~{seen}");
        }
        row
    });
    rows.collect()
}

fn row(
    analysis: &Analysis,
    cost: &FunctionCost,
    variations: Vec<VariationRow>,
    lexicon: &mut Lexicon,
    room: usize,
) -> PageFunction {
    let profile = analysis.profile;
    let mut instances: Vec<InstanceId> = cost.specializations().collect();
    let specializations = instances.len();
    instances.sort_by_cached_key(|&instance| Reverse(analysis.cost(instance).total));
    instances.truncate(room);
    let instances = instances.iter().zip(signatures(profile, &instances)).map(|(&instance, signature)| PageInstance {
        signature,
        line: lexicon.line(analysis.entry_of(instance).and_then(|entry| entry.line)),
        total_s: Seconds(analysis.cost(instance).total),
        native_bytes: profile[instance].size(Measure::NativeBytes),
    });
    let methods = cost.methods.iter().take(room).map(|cost| PageMethod {
        site: Site::new(profile, cost.method.map(|method| profile[method].location)),
        specializations: cost.specializations.len(),
    });
    let costliest = cost.methods.first().and_then(|cost| cost.method);
    let (name, module) = (fit(&cost.name, MAX_WIDTH), fit(cost.module, MAX_WIDTH));
    PageFunction {
        id: format!("{module}.{name}"),
        name,
        module,
        owner: costliest.map_or(Owner::User, |method| profile.method_owner(method)),
        specializations,
        total_s: Seconds(cost.total),
        methods: methods.collect(),
        variations,
        instances: instances.collect(),
    }
}

/// The signatures are short, unless shortening them would hide how two of them differ.
fn signatures(profile: &Profile, instances: &[InstanceId]) -> Vec<String> {
    let within = |width| instances.iter().map(|&instance| profile.show_signature(instance, width)).collect::<Vec<_>>();
    let short = within(SHORT_SIGNATURE_WIDTH);
    if short.iter().collect::<FxHashSet<_>>().len() == short.len() { short } else { within(SIGNATURE_WIDTH) }
}

fn variation_row(analysis: &Analysis, variation: &Variation, instances: &[InstanceId], room: usize) -> VariationRow {
    let profile = analysis.profile;
    let mut costs: FxHashMap<Form, (Nanos, usize)> = FxHashMap::default();
    for &instance in instances {
        if let Some(form) = form_of(profile, &variation.place, instance) {
            let (time, count) = costs.entry(form).or_default();
            (*time, *count) = (*time + analysis.cost(instance).total, *count + 1);
        }
    }
    let mut costs: Vec<_> = costs.into_iter().collect();
    let costliest_first = |&(form, cost): &(Form, (Nanos, usize))| (Reverse(cost), form);
    if costs.len() > room {
        costs.select_nth_unstable_by_key(room, costliest_first);
    }
    let left_out = cut(&mut costs, room);
    costs.sort_unstable_by_key(costliest_first);
    let forms = costs.into_iter().map(|(form, (time, specializations))| {
        let text = match form {
            Form::Count(count) => plural(count, "argument"),
            Form::Type(of) => profile.show_type(of, FORM_WIDTH),
        };
        FormRow { text, specializations, total_s: Seconds(time) }
    });
    VariationRow { text: variation.describe(profile), forms: forms.collect(), left_out }
}

fn form_of(profile: &Profile, place: &Argument, instance: InstanceId) -> Option<Form> {
    let (positional, keywords) = profile.written_arguments(instance);
    match *place {
        Argument::Count(_) => Some(Form::Count(positional.len())),
        Argument::Callee => profile.parameters(profile[instance].signature).first().copied().map(Form::Type),
        Argument::Positional(position, _) => positional.get(position).copied().map(Form::Type),
        Argument::Keywords => keywords.map(Form::Type),
    }
}
