//! Spreading pictures over the cores.
//!
//! A core that works through one picture alone never waits for another, so with many pictures
//! each core takes its own. With fewer pictures than cores, each network gets the spare ones.

use std::{
    cell::RefCell,
    collections::BTreeMap,
    convert::Infallible,
    sync::{
        Arc, Weak,
        atomic::{AtomicUsize, Ordering},
        mpsc,
    },
    thread,
};

use rten::{RunOptions, ThreadPool};

thread_local! {
    /// Weak, or the pool's own thread would keep it alive for ever.
    static OWN_POOL: RefCell<Weak<ThreadPool>> = const { RefCell::new(Weak::new()) };
}

/// A network that is run from a worker uses that worker's threads, and any other all cores.
pub(crate) fn run_options() -> RunOptions {
    let mut options = RunOptions::default();
    options.thread_pool = OWN_POOL.with_borrow(Weak::upgrade);
    options
}

/// Does `work` for each item on all cores, or as many as `RAYON_NUM_THREADS` says, and hands the results to `take` on the calling
/// thread, in the order of the items. It stops at the first error of `take`.
pub fn for_each<'a, T: Sync, R: Send, E>(
    items: &'a [T],
    work: impl Fn(&'a T) -> R + Sync,
    mut take: impl FnMut(&'a T, R) -> Result<(), E>,
) -> Result<(), E> {
    let cores = rayon::current_num_threads();
    let workers = cores.min(items.len());
    let next = AtomicUsize::new(0);
    thread::scope(|scope| {
        let (sender, results) = mpsc::sync_channel(4 * workers);
        for _ in 0..workers {
            let (sender, next, work) = (sender.clone(), &next, &work);
            scope.spawn(move || {
                let pool = Arc::new(ThreadPool::with_num_threads(cores / workers));
                pool.run(|| {
                    OWN_POOL.set(Arc::downgrade(&pool));
                    loop {
                        let index = next.fetch_add(1, Ordering::Relaxed);
                        let Some(item) = items.get(index) else { break };
                        if sender.send((index, work(item))).is_err() {
                            break;
                        }
                    }
                });
            });
        }
        drop(sender);
        let mut early = BTreeMap::new();
        let mut due = 0;
        for (index, result) in results {
            early.insert(index, result);
            while let Some(result) = early.remove(&due) {
                take(&items[due], result)?;
                due += 1;
            }
        }
        Ok(())
    })
}

/// The results of `work` for all items, computed on all cores.
pub fn map<'a, T: Sync, R: Send>(items: &'a [T], work: impl Fn(&'a T) -> R + Sync) -> Vec<R> {
    let mut results = Vec::with_capacity(items.len());
    let Ok(()) = for_each(items, work, |_, result| {
        results.push(result);
        Ok::<(), Infallible>(())
    });
    results
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_come_in_order_and_an_error_stops_the_work() {
        let items: Vec<usize> = (0..10_000).collect();
        assert_eq!(map(&items, |&item| item), items);

        let started = AtomicUsize::new(0);
        let work = |&item: &usize| {
            started.fetch_add(1, Ordering::Relaxed);
            thread::sleep(std::time::Duration::from_millis(1));
            item
        };
        assert_eq!(
            for_each(&items, work, |_, item| if item == 3 { Err(item) } else { Ok(()) }),
            Err(3)
        );
        assert!(started.into_inner() < items.len());
    }
}
