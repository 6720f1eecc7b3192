//! Large blocks of top-level code that were compiled whole.

use std::cmp::Reverse;

use crate::analysis::Entry;
use crate::analysis::accounts::{Evidence, Suspect};
use crate::analysis::clues::Clues;
use crate::analysis::thresholds::LARGE_BLOCK;
use crate::model::{InstanceId, Location};

pub struct Block {
    pub instance: InstanceId,
    pub line: Location,
    pub statements: Option<u32>,
}

/// All large blocks form one suspect, costliest first, because they have one cure and may matter only together.
pub(in crate::analysis::accounts) fn find<'p>(clues: &Clues) -> Vec<Suspect<'p>> {
    let mut blocks: Vec<Block> = clues.analysis.entries.iter().filter_map(|entry| block(clues, entry)).collect();
    blocks.sort_by_key(|block| Reverse(clues.analysis.cost(block.instance).total));
    let nodes = clues.work_on(blocks.iter().map(|block| block.instance));
    vec![Suspect { evidence: Evidence::Blocks(blocks), nodes }]
}

fn block(clues: &Clues, entry: &Entry) -> Option<Block> {
    let profile = clues.profile;
    if profile[entry.instance].method.is_some() || 10 * clues.analysis.cost(entry.instance).total < clues.floor {
        return None;
    }
    let statements = clues.lowering_around(entry.host).and_then(|lowering| profile[lowering].size);
    let line = profile[entry.host].line.or(entry.line)?;
    let is_long = || clues.code.statement(line).is_some_and(|spot| spot.lines() >= LARGE_BLOCK / 20);
    statements.map_or_else(is_long, |size| size >= LARGE_BLOCK).then_some(Block {
        instance: entry.instance,
        line,
        statements,
    })
}
