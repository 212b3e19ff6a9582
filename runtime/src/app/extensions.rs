//! The app's own routes and background tasks, which wait for the running app.

use std::sync::{Mutex, PoisonError};

use futures_util::future::BoxFuture;

use super::Service;
use crate::dispatch::log_failure;

use crate::model::running::caught;

type Task = Box<dyn FnOnce(Service) -> BoxFuture<'static, ()> + Send>;
#[cfg(feature = "http")]
type Routes = Box<dyn Fn(Service, axum::Router) -> axum::Router + Send + Sync>;

#[derive(Default)]
pub struct Extensions {
    #[cfg(feature = "http")]
    pub routes: Vec<Routes>,
    tasks: Mutex<Vec<Task>>,
}

impl Extensions {
    pub fn add_task(&mut self, task: Task) {
        self.tasks.get_mut().unwrap_or_else(PoisonError::into_inner).push(task);
    }

    /// Also starts the worker, if the app has jobs.
    pub fn start_tasks(&self, service: &Service) {
        #[cfg(feature = "jobs")]
        crate::jobs::start(&service.dispatcher);
        for task in self.tasks.lock().unwrap_or_else(PoisonError::into_inner).drain(..) {
            let owned = service.clone();
            service.dispatcher.spawn_background(async move {
                let ended = caught(async {
                    task(owned).await;
                    Ok(())
                });
                if let Err(panic) = ended.await {
                    log_failure(&panic, "", "a background task");
                }
            });
        }
    }
}
