//! Runs the library on threads of its own, while Python's thread passes on progress and looks out
//! for Ctrl-C.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use arbusto::{Progress, Result};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::errors::exception;

/// How often Python's thread wakes. A person takes this for at once.
const TICK: Duration = Duration::from_millis(100);

/// The pool of the last job, with its process and the threads that were asked for. Rayon's global
/// pool would hang in a forked process, which has none of its threads.
static IDLE: Mutex<Option<(u32, Option<usize>, ThreadPool)>> = Mutex::new(None);

/// What some work gives, unless it panics.
type Outcome<T> = std::thread::Result<Result<T>>;

/// One call of the library, on so many threads, that reports to an `arbusto._progress.Listener`.
pub struct Job<'py> {
    listener: Bound<'py, PyAny>,
    threads: Option<usize>,
    status: Arc<Status>,
}

impl<'py> Job<'py> {
    pub fn new(listener: Bound<'py, PyAny>, threads: Option<usize>) -> Self {
        Self { listener, threads, status: Arc::default() }
    }

    /// Runs `work` that borrows arrays. After Ctrl-C, this returns when the work next reports.
    pub fn run<T: Send>(
        &self,
        work: impl FnOnce(&dyn Progress) -> Result<T> + Send,
    ) -> PyResult<T> {
        let (task, outcome) = self.task(work);
        self.with_pool(|pool| {
            pool.in_place_scope(|scope| {
                scope.spawn(|_| task());
                self.wait(outcome)
            })
        })
    }

    /// Runs `work` that owns its data. After Ctrl-C, this returns at once, and the work ends when it
    /// next reports.
    pub fn run_owned<T: Send + 'static>(
        &self,
        work: impl FnOnce(&dyn Progress) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let (task, outcome) = self.task(work);
        self.with_pool(|pool| {
            pool.spawn(task);
            self.wait(outcome)
        })
    }

    fn task<T: Send, F: FnOnce(&dyn Progress) -> Result<T> + Send>(
        &self,
        work: F,
    ) -> (impl FnOnce() + Send + use<T, F>, Receiver<Outcome<T>>) {
        let (status, (sender, outcome)) = (Arc::clone(&self.status), channel());
        // After Ctrl-C, nobody is left to receive the outcome.
        (move || drop(sender.send(catch_unwind(AssertUnwindSafe(|| work(&*status))))), outcome)
    }

    fn with_pool<T>(&self, call: impl FnOnce(&ThreadPool) -> PyResult<T>) -> PyResult<T> {
        let (process, idle) = (std::process::id(), locked(&IDLE).take());
        let build = || ThreadPoolBuilder::new().num_threads(self.threads.unwrap_or(0)).build();
        let pool = match idle {
            Some((owner, _, pool)) if owner != process => {
                // Its threads are the parent's, and cannot be told to end.
                std::mem::forget(pool);
                build()
            }
            Some((_, threads, pool)) if threads == self.threads => Ok(pool),
            _ => build(),
        };
        let pool = pool.map_err(|error| PyRuntimeError::new_err(error.to_string()))?;
        let result = call(&pool)?;
        *locked(&IDLE) = Some((process, self.threads, pool));
        Ok(result)
    }

    /// Waits without the interpreter. Any error cancels the work.
    fn wait<T: Send>(&self, mut outcome: Receiver<Outcome<T>>) -> PyResult<T> {
        let py = self.listener.py();
        let mut tick = || {
            let outcome = &mut outcome;
            let found = py.detach(move || outcome.recv_timeout(TICK).ok());
            let notes = std::mem::take(&mut *locked(&self.status.notes));
            notes.iter().try_for_each(|note| self.note(note))?;
            if found.is_none() {
                py.check_signals()?;
                let (stage, steps) = locked(&self.status.stage).clone();
                self.listener
                    .call_method1("show", (stage, self.status.done.load(Relaxed), steps))?;
            }
            PyResult::Ok(found)
        };
        loop {
            match tick().inspect_err(|_| self.status.is_cancelled.store(true, Relaxed))? {
                Some(Ok(result)) => return result.map_err(exception),
                Some(Err(panic)) => resume_unwind(panic),
                None => {}
            }
        }
    }

    /// Tells the user something.
    pub fn note(&self, text: &str) -> PyResult<()> {
        self.listener.call_method1("note", (text,)).map(drop)
    }
}

/// What the library's threads have reported.
#[derive(Default)]
struct Status {
    /// Its name and its number of steps.
    stage: Mutex<(String, u64)>,
    done: AtomicU64,
    notes: Mutex<Vec<String>>,
    is_cancelled: AtomicBool,
}

impl Progress for Status {
    fn start(&self, stage: &str, steps: u64) {
        *locked(&self.stage) = (stage.to_owned(), steps);
        self.done.store(0, Relaxed);
        self.advance(0);
    }

    fn advance(&self, steps: u64) {
        if self.is_cancelled.load(Relaxed) {
            // Unlike a panic, this prints nothing.
            resume_unwind(Box::new("cancelled"));
        }
        self.done.fetch_add(steps, Relaxed);
    }

    fn note(&self, text: &str) {
        locked(&self.notes).push(text.to_owned());
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
