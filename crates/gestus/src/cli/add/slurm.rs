//! `gestus add --slurm`: the shards as a job array, and their merge as a job after it.

use std::{
    env,
    ffi::{OsStr, OsString},
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    process::Command,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use gestus::{
    Models, Options,
    collection::shards::{self, Order, Report, Shard, Stage},
    vision::files,
};
use serde::{Deserialize, Serialize};

use crate::cli::{count, printable, progress::Progress};

/// Its arguments are the number of shards, or 0 for the merge, and the command.
const SCRIPT: &str = include_str!("job.sh");

/// Slurm is asked each second at first, and in the end so seldom.
const LONGEST_WAIT: Duration = Duration::from_secs(30);

/// So many questions in a row may fail, as they do while Slurm's controller starts again.
const MOST_SILENCES: usize = 10;

#[derive(Args)]
#[command(next_help_heading = "Many machines")]
pub struct Slurm {
    /// Submit N shards and their merge to Slurm, and show their progress
    #[arg(long, requires = "sources", conflicts_with = "dry_run", value_parser = clap::value_parser!(u16).range(1..=i64::from(Shard::MOST)), value_name = "N")]
    slurm: Option<u16>,
    /// An option for sbatch, such as --sbatch=--time=8:00:00; give it once for each
    #[arg(long, requires = "slurm", allow_hyphen_values = true, value_name = "OPTION")]
    sbatch: Vec<OsString>,
    /// Return once the jobs are submitted
    #[arg(long, requires = "slurm")]
    detach: bool,
}

/// The jobs that were last submitted for a collection.
#[derive(Serialize, Deserialize)]
struct Jobs {
    array: u64,
    merge: u64,
    shards: u16,
    order: Order,
}

/// The standard output of one of Slurm's commands.
fn ask(command: &mut Command) -> Result<String> {
    let name = command.get_program().to_string_lossy().into_owned();
    let output = command.output().with_context(|| {
        format!("cannot run Slurm's {name}; submit on a login node of the cluster")
    })?;
    ensure!(
        output.status.success(),
        "{name} says: {}",
        String::from_utf8_lossy(&output.stderr).trim().replace('\n', "; ")
    );
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

impl Jobs {
    /// The states of those that wait or run, the merge's among them.
    fn states(&self) -> Result<Vec<String>> {
        let queue = ask(Command::new("squeue").args([
            "--me",
            "--all",
            "--noheader",
            "--array",
            "--format=%F %T",
        ]))?;
        let is_own = |(job, _): &(&str, &str)| {
            job.parse().is_ok_and(|job| [self.array, self.merge].contains(&job))
        };
        Ok(queue
            .lines()
            .filter_map(|line| line.split_once(' '))
            .filter(is_own)
            .map(|(_, state)| state.into())
            .collect())
    }

    fn reports(&self, collection: &Path) -> Vec<Report> {
        let reports = Shard::all(self.shards)
            .filter_map(|shard| Report::read(&shard.folder(collection)).ok()?);
        reports.filter(|report| report.order == self.order).collect()
    }

    fn follow(&self, collection: &Path) -> Result<()> {
        let (bar, start, mut silences) = (Progress::new("Indexing", "images"), Instant::now(), 0);
        loop {
            match self.states() {
                Ok(states) if states.is_empty() => return Ok(()),
                Ok(states) => {
                    let reports = self.reports(collection);
                    let (done, total) = reports
                        .iter()
                        .fold((0, 0), |sums, report| (sums.0 + report.done, sums.1 + report.total));
                    let finished =
                        reports.iter().filter(|report| report.stage != Stage::Unfinished).count();
                    let running =
                        count(states.iter().filter(|state| *state == "RUNNING").count(), "job");
                    // The shards that have not started yet will have as many as the others.
                    let total = total * usize::from(self.shards) / reports.len().max(1);
                    bar.show(
                        done,
                        total,
                        format!(
                            "{finished} of {} finished, {running} running",
                            count(self.shards.into(), "shard")
                        ),
                    );
                    silences = 0;
                }
                Err(error) if silences == MOST_SILENCES => {
                    return Err(error.context("the jobs may go on"));
                }
                Err(_) => silences += 1,
            }
            thread::sleep((start.elapsed() / 20).clamp(Duration::from_secs(1), LONGEST_WAIT));
        }
    }
}

fn logs(collection: &Path) -> PathBuf {
    collection.join(shards::FOLDER).join("logs")
}

fn last_line(log: &Path) -> Option<String> {
    let text = fs::read(log).ok()?;
    String::from_utf8_lossy(&text)
        .lines()
        .next_back()
        .map(|line| printable(line.trim_start_matches("error: ")))
}

impl Slurm {
    /// The job's id. `log` is a pattern of sbatch.
    fn sbatch<'a>(
        &self,
        collection: &Path,
        log: &str,
        own: &[String],
        job: impl IntoIterator<Item = &'a OsStr>,
    ) -> Result<u64> {
        let script = collection.join(shards::FOLDER).join("job.sh");
        files::write(&script, SCRIPT.as_bytes())?;
        let folder = logs(collection).to_string_lossy().replace('%', "%%");
        let mut sbatch = Command::new("sbatch");
        sbatch.args(["--job-name=gestus", "--requeue"]).args(&self.sbatch).args(own);
        sbatch.args([
            "--parsable",
            "--export=ALL",
            "--open-mode=append",
            &format!("--output={folder}/{log}"),
        ]);
        let answer = ask(sbatch.arg(script).args(job))?;
        let id = answer.trim().split(';').next().and_then(|id| id.parse().ok());
        id.with_context(|| format!("sbatch names no job, but says {answer:?}"))
    }

    fn submit(&self, shards: u16, order: Order, collection: &Path) -> Result<Jobs> {
        fs::create_dir_all(logs(collection))
            .with_context(|| format!("cannot write to {}", collection.display()))?;
        let parts: Vec<PathBuf> =
            Shard::all(shards).map(|shard| shard.folder(collection)).collect();
        // A shard that never starts must not pass for finished by an earlier run.
        for part in &parts {
            Report::read(part)?
                .map(|report| Report { stage: Stage::Unfinished, ..report }.write(part))
                .transpose()?;
        }
        let (program, number) =
            (env::current_exe()?.into_os_string(), OsString::from(shards.to_string()));
        let same: Vec<OsString> =
            [number, program.clone()].into_iter().chain(env::args_os().skip(1)).collect();
        let array = self.sbatch(
            collection,
            "%A-%a.log",
            &[format!("--array=0-{}", shards - 1)],
            same.iter().map(AsRef::as_ref),
        )?;

        let merge = [
            "0".as_ref(),
            program.as_os_str(),
            "merge".as_ref(),
            "-c".as_ref(),
            collection.as_os_str(),
        ];
        let merge = merge.into_iter().chain(parts.iter().map(|part| part.as_os_str()));
        let merge = self.sbatch(
            collection,
            "%j-merge.log",
            &[format!("--dependency=afterany:{array}")],
            merge,
        );
        let merge = merge.with_context(|| format!("the shards are job {array}, but their merge was not submitted; run `gestus merge` after them"))?;
        Ok(Jobs { array, merge, shards, order })
    }

    /// `None` unless Slurm is asked for.
    pub fn shards(&self) -> Option<u16> {
        self.slurm
    }

    /// Jobs of the same order that are still in the queue are followed, and not submitted again.
    pub fn run(
        &self,
        shards: u16,
        order: Order,
        options: &Options,
        collection: &Path,
    ) -> Result<()> {
        let collection = &std::path::absolute(collection)?;
        ensure!(
            !collection.to_string_lossy().contains('\\'),
            "Slurm takes no backslash in the collection's path"
        );
        ask(Command::new("sbatch").arg("--version"))?;
        let file = collection.join(shards::FOLDER).join("jobs.json");
        let earlier: Option<Jobs> =
            fs::read(&file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let jobs = match earlier {
            Some(jobs) if !jobs.states()?.is_empty() => {
                let Jobs { array, merge, .. } = jobs;
                ensure!(
                    (jobs.shards, &jobs.order) == (shards, &order),
                    "Slurm is still adding something else to this collection; wait, or `scancel {array} {merge}`"
                );
                jobs
            }
            _ => {
                // The nodes may have no way to the base weights but the cache.
                Options {
                    models: Models { accelerator: None, ..options.models.clone() },
                    ..*options
                }
                .estimator()?;
                let jobs = self.submit(shards, order, collection)?;
                files::write(&file, &serde_json::to_vec(&jobs)?)?;
                jobs
            }
        };
        let Jobs { array, merge, .. } = jobs;
        eprintln!(
            "The shards are job {array} and their merge job {merge}. They go on without this command, which shows them again."
        );
        if self.detach {
            return Ok(writeln!(io::stdout(), "{array} {merge}")?);
        }
        jobs.follow(collection)?;

        let (reports, log) =
            (jobs.reports(collection), |name: String| last_line(&logs(collection).join(name)));
        let has = |shard: Shard, stage| {
            reports.iter().any(|report| report.shard == shard && report.stage == stage)
        };
        let said = log(format!("{merge}-merge.log")).unwrap_or("its job did not run".into());
        if Shard::all(shards).all(|shard| has(shard, Stage::Merged)) {
            return Ok(writeln!(io::stdout(), "{said}")?);
        }
        let (what, said) =
            match Shard::all(shards).zip(0..).find(|&(shard, _)| !has(shard, Stage::Finished)) {
                Some((shard, task)) => (
                    format!("shard {shard}"),
                    log(format!("{array}-{task}.log")).unwrap_or("its task did not run".into()),
                ),
                None => ("the merge".into(), said),
            };
        bail!(
            "{what} did not finish ({said}); the logs are in {}, and the same command goes on from here",
            logs(collection).display()
        )
    }
}
