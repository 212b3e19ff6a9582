//! Apps for `bench` and `contract`: one with every state of coverage, and one whose cost the environment sets.

pub mod covered {
    use std::sync::atomic::{AtomicBool, Ordering};

    use onefold::{Case, Code, Error, Fixture, capability};
    use serde_json::json;

    pub struct Fuse(AtomicBool);
    pub struct Live;

    fn once() -> Vec<Case> {
        vec![Case::new("once", ())]
    }

    /// Blow the fuse, which works only on a fresh fixture.
    #[capability(id = "blow", http = "POST /blow", cases = once)]
    fn blow(fuse: &Fuse) -> Result<(), Error> {
        if fuse.0.swap(true, Ordering::Relaxed) { Err(Error::refused("it has blown")) } else { Ok(()) }
    }

    fn intact() -> Vec<Case> {
        vec![Case::new("intact", ()).returns(false)]
    }

    /// Whether the fuse has blown.
    #[capability(id = "blown", kind = query, cases = intact)]
    fn blown(fuse: &Fuse) -> bool {
        fuse.0.load(Ordering::Relaxed)
    }

    fn halves() -> Vec<Case> {
        vec![
            Case::new("even", json!({ "n": 8 })).returns(4),
            Case::new("a|b", json!({ "n": -1 })).fails(Code::InvalidInput),
        ]
    }

    /// Halve a number.
    #[capability(id = "half", mcp, http = "GET /half/{n}", cli, cases = halves)]
    fn half(n: u32) -> u32 {
        n / 2
    }

    /// Has state that the fixture lacks.
    #[capability(id = "live", kind = query)]
    fn live(_: &Live) {}

    /// Is excused.
    #[capability(id = "mail", benchmark = waived("it sends mail"))]
    fn mail() {}

    fn has_blown(fuse: &Fuse) -> bool {
        fuse.0.load(Ordering::Relaxed)
    }

    /// Makes sense only once the fuse has blown.
    #[capability(id = "mend", benchmark = required_when(has_blown))]
    fn mend() {}

    /// Is right the first time only, cache or no cache.
    #[capability(id = "wrong", kind = query, cases = intact, cache = "1h")]
    fn wrong(fuse: &Fuse) -> bool {
        fuse.0.swap(true, Ordering::Relaxed)
    }

    pub fn app() -> onefold::App {
        onefold::app!(self)
            .state_with(async |(): ()| Err::<Fuse, _>(Error::internal("live state was built")))
            .state(Live)
            .fixture(async || Ok(Fixture::new().state(Fuse(AtomicBool::new(false)))))
    }
}

pub mod loaded {
    use std::hint::black_box;
    use std::time::Duration;

    use onefold::capability;

    /// Compute for as long as `STEPS` says.
    #[capability(id = "spin", mcp, http = "GET /spin", cli)]
    fn spin() -> u64 {
        let steps = std::env::var("STEPS").map_or(50_000, |steps| steps.parse().unwrap());
        (0..steps).fold(0, |sum: u64, step| black_box(sum.rotate_left(5) ^ step))
    }

    /// Wait.
    #[capability(id = "nap", kind = query)]
    fn nap() {
        std::thread::sleep(Duration::from_millis(30));
    }

    pub fn app() -> onefold::App {
        onefold::app!(self)
    }
}
