//! What is left to do of a remote source, kept in the catalogue.

use gestus_remote::{Item, Source, Task};
use rusqlite::Connection;

use crate::{Error, catalogue::select, records::Json};

/// So many pictures are taken from the queue at a time.
const BATCH: u32 = 200;

#[derive(Clone, Copy)]
pub enum State {
    Due,
    Done,
    Failed,
    /// It failed in an earlier run, and is tried again at the end of this one.
    Again,
}

impl State {
    fn name(self) -> &'static str {
        ["due", "done", "failed", "again"][self as usize]
    }
}

#[derive(Clone, Copy)]
pub struct Queue(i64);

impl Queue {
    /// The queue that an earlier run has left, or a new one.
    pub fn open(
        catalogue: &Connection,
        source: &Source,
        limit: Option<usize>,
    ) -> Result<Self, Error> {
        let key = serde_json::to_string(&(source, limit)).unwrap_or_else(|_| source.name());
        let insert = "INSERT OR IGNORE INTO harvests (key, source) VALUES (?, ?)";
        let is_new = catalogue.execute(insert, (&key, source.name()))? == 1;
        let queue = Self(catalogue.query_row(
            "SELECT id FROM harvests WHERE key = ?",
            [key],
            |row| row.get(0),
        )?);
        if is_new {
            catalogue.execute("DELETE FROM failures WHERE source = ?", [source.name()])?;
            queue.push_tasks(catalogue, &[Task::Start])?;
        }
        let again = (State::Again.name(), queue.0, State::Failed.name());
        catalogue.execute("UPDATE wanted SET state = ? WHERE harvest = ? AND state = ?", again)?;
        Ok(queue)
    }

    pub fn close(self, catalogue: &Connection) -> Result<(), Error> {
        catalogue.execute("DELETE FROM harvests WHERE id = ?", [self.0])?;
        Ok(())
    }

    /// A task is only ever done once, so collections may list each other.
    pub fn push_tasks(self, catalogue: &Connection, tasks: &[Task]) -> Result<(), Error> {
        let mut insert = catalogue
            .prepare_cached("INSERT OR IGNORE INTO tasks (harvest, task) VALUES (?, ?)")?;
        Ok(tasks
            .iter()
            .rev()
            .try_for_each(|task| insert.execute((self.0, Json(task))).map(drop))?)
    }

    pub fn next_task(self, catalogue: &Connection) -> Result<Option<(i64, Task)>, Error> {
        let sql =
            "SELECT id, task FROM tasks WHERE harvest = ? AND done = 0 ORDER BY id DESC LIMIT 1";
        Ok(select(catalogue, sql, [self.0], |row| Ok((row.get(0)?, row.get::<_, Json<_>>(1)?.0)))?
            .pop())
    }

    pub fn finish_task(catalogue: &Connection, id: i64) -> Result<(), Error> {
        catalogue.prepare_cached("UPDATE tasks SET done = 1 WHERE id = ?")?.execute([id])?;
        Ok(())
    }

    /// Its id, unless it has been listed before.
    pub fn push_item(self, catalogue: &Connection, item: &Item) -> Result<Option<i64>, Error> {
        let sql = "INSERT OR IGNORE INTO wanted (harvest, address, item, state) VALUES (?, ?, ?, ?) RETURNING id";
        let id = select(
            catalogue,
            sql,
            (self.0, &item.address, Json(item), State::Due.name()),
            |row| row.get(0),
        )?
        .pop();
        let mut count =
            catalogue.prepare_cached("UPDATE harvests SET listed = listed + ? WHERE id = ?")?;
        count.execute((id.is_some(), self.0))?;
        Ok(id)
    }

    pub fn items(self, catalogue: &Connection, state: State) -> Result<Vec<(i64, Item)>, Error> {
        let sql = "SELECT id, item FROM wanted WHERE harvest = ? AND state = ? ORDER BY id LIMIT ?";
        select(catalogue, sql, (self.0, state.name(), BATCH), |row| {
            Ok((row.get(0)?, row.get::<_, Json<_>>(1)?.0))
        })
    }

    pub fn mark(catalogue: &Connection, item: i64, state: State) -> Result<(), Error> {
        let sql = "UPDATE wanted SET state = ?1, item = iif(?1 = 'done', NULL, item) WHERE id = ?2";
        catalogue.prepare_cached(sql)?.execute((state.name(), item))?;
        Ok(())
    }

    /// How many pictures have been listed, and how many of them wait.
    pub fn counts(self, catalogue: &Connection) -> Result<(usize, usize), Error> {
        let sql = "SELECT listed, (SELECT count(*) FROM wanted WHERE harvest = ?1 AND state IN ('due', 'again')) FROM harvests WHERE id = ?1";
        let (listed, waiting): (u32, u32) =
            catalogue.prepare_cached(sql)?.query_row([self.0], |row| row.try_into())?;
        Ok((listed as usize, waiting as usize))
    }
}
