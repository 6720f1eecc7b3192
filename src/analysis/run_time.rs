//! Where the samples of a `--sample` run found the script running, outside the compiler.

use rustc_hash::FxHashMap;

use super::Analysis;
use super::sampled_tree::is_compiler_entry;
use crate::model::{InstanceId, Nanos};

impl Analysis<'_> {
    /// An estimate of each instance's run time, or `None` without sampling.
    ///
    /// A sample goes to the innermost frame that names an instance, so that instance is also charged for what was
    /// inlined into it and for its calls into the system image and into C.
    pub fn run_times(&self) -> Option<FxHashMap<InstanceId, Nanos>> {
        let profile = self.profile;
        let interval = profile.runtime.as_ref()?.sample_interval?;
        // For each stack: whether it is within the compiler, and its innermost instance.
        let mut stacks: Vec<(bool, Option<InstanceId>)> = Vec::with_capacity(profile.stacks.len());
        for stack in &profile.stacks {
            let (compiling, outer) = stack.caller.map(|caller| stacks[caller.0 as usize]).unwrap_or_default();
            let frame = &profile[stack.frame];
            stacks.push((compiling || is_compiler_entry(profile, frame), frame.instance.or(outer)));
        }
        let mut times: FxHashMap<InstanceId, Nanos> = FxHashMap::default();
        for &(_, stack) in &profile.samples {
            if let (false, Some(instance)) = stacks[stack.0 as usize] {
                // Only a damaged file has so long an interval. The limit keeps sums from overflowing.
                *times.entry(instance).or_default() += interval.min(1 << 32);
            }
        }
        Some(times)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::sketch::Sketch;
    use crate::model::{Event, Frame, FrameId, FrameKind, MILLISECOND, Stack, StackId};

    #[test]
    fn a_sample_goes_to_the_innermost_instance_unless_it_is_in_the_compiler() {
        let mut sketch = Sketch::new("");
        sketch.runtime().sample_interval = Some(5 * MILLISECOND);
        let [main, hot] = ["main", "hot"].map(|name| Some(sketch.call(name, 1, &[])));
        let frames = [("main", main), ("hot", hot), ("memcpy", None), ("jl_type_infer", None), ("generator", hot)];
        for ((function, instance), id) in frames.into_iter().zip(0_u32..) {
            let kind = if instance.is_some() { FrameKind::Julia } else { FrameKind::Native };
            let function = sketch.name(function);
            sketch.add(Event::Frame(Frame { function, location: None, instance, kind }));
            sketch.add(Event::Stack(Stack { frame: FrameId(id), caller: id.checked_sub(1).map(StackId) }));
            sketch.add(Event::Sample { thread: 0, stack: StackId(id) });
        }
        let profile = sketch.finish();
        let times = Analysis::new(&profile).run_times().unwrap();
        assert_eq!([main, hot].map(|instance| times[&instance.unwrap()] / MILLISECOND), [5, 10]);
    }
}
