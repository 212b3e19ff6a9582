//! Runs the benchmark targets with Criterion.

use std::time::Duration;

use criterion::Criterion;

use super::App;
use super::resolved::ResolvedApp;
use crate::bench::{Runner, Target};
use crate::model::Error;
use crate::targets;

impl App {
    /// Runs every target of `bench` with Criterion, under the same name. So `cargo bench` needs no list of its own.
    ///
    /// ```no_run
    /// use onefold::criterion::Criterion;
    ///
    /// let mut criterion = Criterion::default().configure_from_args();
    /// onefold::app!().benchmark(&mut criterion);
    /// criterion.final_summary();
    /// ```
    ///
    /// # Panics
    /// If the app cannot start, or a call does not have the outcome that its case expects.
    #[track_caller]
    pub fn benchmark(self, criterion: &mut Criterion) {
        if let Err(error) = register(&ResolvedApp::new(self), criterion) {
            panic!("{error}");
        }
    }
}

fn register(app: &ResolvedApp, criterion: &mut Criterion) -> Result<(), Error> {
    app.validate()?;
    let runner = Runner::new(&app.definition)?;
    let rows = runner
        .block_on(async { Ok::<_, Error>(targets::matrix(app.registry(), &app.definition.hooks.fixture().await?)) })?;
    for target in Target::all(&rows) {
        let time = |count| {
            let runs = runner.reset().and_then(|()| runner.run(&target, count, Duration::ZERO));
            runs.unwrap_or_else(|error| panic!("{}: {error}", target.name)).iter().map(|run| run.wall).sum()
        };
        criterion.bench_function(&target.name, |bencher| bencher.iter_custom(time));
    }
    Ok(())
}
