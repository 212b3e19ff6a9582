//! The methods of an app that are for tests.

use super::App;
use super::resolved::ResolvedApp;
use crate::check::{self, CheckReport};
use crate::model::Error;
use crate::testing::{Client, StartedCall};

impl App {
    /// A client for tests, which calls this app through its real surfaces.
    ///
    /// It uses the fixture if the app has one. Otherwise it uses the app's state, except what [`Self::state_with`]
    /// builds.
    ///
    /// # Panics
    /// If the app cannot start.
    #[track_caller]
    pub fn client(mut self) -> Client {
        let started = StartedCall::watch(&mut self.hooks);
        let app = ResolvedApp::new(self);
        if let Err(problems) = app.validate() {
            panic!("{problems}");
        }
        let states = app.definition.hooks.fixture.is_none().then_some(app.states);
        Client::new(app.definition, states, started)
    }

    /// Does what `check --strict` does, as a test, and prints the report.
    ///
    /// It also fails on warnings. So it fails if a capability has no case, or if the fixture lacks state that a
    /// capability needs.
    ///
    /// ```standalone_crate
    /// /// Say whether the service is up.
    /// #[onefold::capability(mcp, http = "GET /up", cli, stability = behaviorally_verified)]
    /// fn up() -> bool {
    ///     true
    /// }
    ///
    /// # fn main() {
    /// onefold::app!().check_strict();
    /// # }
    /// ```
    ///
    /// # Panics
    /// If the app cannot start, or the report has a failure or a warning.
    #[track_caller]
    pub fn check_strict(self) {
        self.assert_passes(true);
    }

    /// Like [`Self::check_strict`], but allows warnings. It passes even if no case ran.
    ///
    /// # Panics
    /// If the app cannot start, or the report has a failure.
    #[track_caller]
    pub fn check(self) {
        self.assert_passes(false);
    }

    #[track_caller]
    fn assert_passes(self, is_strict: bool) {
        let app = ResolvedApp::new(self);
        let checked = || -> Result<CheckReport, Error> {
            app.validate()?;
            tokio::runtime::Runtime::new()?.block_on(check::run(&app.definition))
        };
        // Use a new thread, because the test may already be inside a runtime.
        match std::thread::scope(|scope| scope.spawn(checked).join()) {
            Ok(Ok(report)) if report.passed(is_strict) => println!("{report}"),
            Ok(Ok(report)) => panic!("the app fails its check:\n{report}"),
            Ok(Err(error)) => panic!("{error}"),
            Err(panic) => std::panic::resume_unwind(panic),
        }
    }
}
