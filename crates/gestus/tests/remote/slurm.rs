//! A real Slurm with two nodes on loopback, which runs as whoever runs the test.

use std::{
    fs,
    net::{Ipv4Addr, ToSocketAddrs},
    os::unix::fs::PermissionsExt,
    path::Path,
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use serde_json::Value;

use crate::{
    Workshop,
    mock::{Daemon, free_port},
};

struct Cluster<'a> {
    workshop: &'a Workshop,
    _daemons: Vec<Daemon>,
}

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().into()
}

fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let found = (0..3000).find_map(|_| {
        thread::sleep(Duration::from_millis(50));
        look()
    });
    found.unwrap_or_else(|| panic!("{what} has not come"))
}

impl<'a> Cluster<'a> {
    fn start(workshop: &'a Workshop) -> Self {
        let (folder, ports) = (workshop.path("slurm"), [0; 3].map(|_| free_port()));
        fs::create_dir_all(folder.join("state")).unwrap();
        fs::write(folder.join("key"), rand::random::<[u8; 32]>()).unwrap();
        fs::set_permissions(folder.join("key"), fs::Permissions::from_mode(0o600)).unwrap();
        let (at, user) = (folder.display(), output(Command::new("id").arg("-un")));
        // Slurm listens at the address of the host's name, or else at all.
        let own = (output(&mut Command::new("hostname")), 0)
            .to_socket_addrs()
            .ok()
            .and_then(|mut all| all.next());
        let is_local = own.is_some_and(|own| own.ip() == Ipv4Addr::LOCALHOST);
        let binding =
            if is_local { "CommunicationParameters=NoCtldInAddrAny,NoInAddrAny" } else { "" };
        let settings = format!(
            "ClusterName=test\nSlurmctldHost=localhost(127.0.0.1)\nSlurmctldPort={}\nSlurmUser={user}\nSlurmdUser={user}
            AuthInfo=socket={at}/munge,cred_expire=5\n{binding}
            StateSaveLocation={at}/state\nSlurmdSpoolDir={at}/%n\nSlurmctldPidFile={at}/pid\nSlurmdPidFile={at}/%n.pid
            SlurmctldLogFile={at}/log\nSlurmdLogFile={at}/%n.log\nMailProg=/bin/true\nProctrackType=proctrack/pgid\nTaskPlugin=task/none
            SlurmdParameters=config_overrides\nSchedulerParameters=sched_interval=1,batch_sched_delay=0\nReturnToService=2
            NodeName=one NodeHostname=localhost NodeAddr=127.0.0.1 Port={} CPUs=1
            NodeName=two NodeHostname=localhost NodeAddr=127.0.0.1 Port={} CPUs=1
            PartitionName=all Nodes=one,two Default=YES State=UP\n",
            ports[0], ports[1], ports[2]
        );
        fs::write(folder.join("slurm.conf"), settings).unwrap();
        // The later version would need systemd.
        fs::write(folder.join("cgroup.conf"), "CgroupPlugin=cgroup/v1\n").unwrap();

        let mut cluster = Self { workshop, _daemons: Vec::new() };
        let files = ["socket=munge", "key-file=key", "pid-file=munge.pid", "seed-file=seed"];
        let mut munged = Command::new("/usr/sbin/munged");
        munged
            .args(["--foreground", "--force"])
            .args(files.map(|file| format!("--{}", file.replace('=', &format!("={at}/")))));
        cluster._daemons.push(Daemon::until(&mut munged, || folder.join("munge").exists()));
        for (line, port) in
            ["slurmctld -D", "slurmd -D -N one", "slurmd -D -N two"].into_iter().zip(ports)
        {
            let daemon = Daemon::start(&mut cluster.tool(&format!("/usr/sbin/{line}")), port);
            cluster._daemons.push(daemon);
        }
        wait_for("each node", || {
            (output(&mut cluster.tool("sinfo -h -o %T:%D")) == "idle:2").then_some(())
        });
        cluster
    }

    fn tool(&self, line: &str) -> Command {
        let mut words = line.split(' ');
        let mut command = Command::new(words.next().unwrap());
        command.args(words).env("SLURM_CONF", self.workshop.path("slurm/slurm.conf"));
        command
    }

    fn gestus(&self, arguments: &str) -> Command {
        let mut command = self.workshop.command(arguments);
        command.env("SLURM_CONF", self.workshop.path("slurm/slurm.conf"));
        command
    }
}

/// The process that works on a shard, once that has stored an image and has more to do.
fn at_work(collection: &Path, shard: &str) -> Option<String> {
    let part = collection.join("parts").join(shard.replace('/', "-of-"));
    let report: Value = serde_json::from_slice(&fs::read(part.join("part.json")).ok()?).ok()?;
    let is_under_way = report["stage"] == "unfinished" && report["done"].as_u64() > Some(0);
    let is_it = |process: &fs::DirEntry| {
        let mut open = fs::read_dir(process.path().join("fd")).into_iter().flatten().flatten();
        open.any(|file| fs::read_link(file.path()).is_ok_and(|target| target == part.join("lock")))
    };
    let process = is_under_way.then(|| fs::read_dir("/proc").ok()?.flatten().find(is_it))??;
    process.file_name().into_string().ok()
}

#[test]
#[ignore = "needs Debian's slurm-wlm and munge"]
fn a_job_array_gives_the_collection_of_one_process_even_if_its_tasks_are_killed() {
    let workshop = Workshop::with_holdings();
    // Enough different pictures that a task can be caught at work.
    for entry in fs::read_dir(workshop.path("pictures")).unwrap().collect::<Vec<_>>() {
        let bytes = fs::read(entry.as_ref().unwrap().path()).unwrap();
        for copy in 0..4 {
            let name = entry.as_ref().unwrap().path().with_extension(format!("{copy}.jpg"));
            fs::write(name, [&bytes[..], &[copy]].concat()).unwrap();
        }
    }
    let add = "add pictures --metadata works.csv";
    workshop.text(&format!("{add} -c single"));
    let cluster = Cluster::start(&workshop);
    let name = "it's-100%j";
    let (submit, collection) = (
        format!("{add} -c {name} --slurm 2"),
        workshop.path(name).canonicalize().unwrap_or(workshop.path(name)),
    );

    let refused = cluster.gestus(&format!("{submit} --sbatch --partition=none")).output().unwrap();
    assert!(
        !refused.status.success()
            && String::from_utf8_lossy(&refused.stderr).contains("sbatch says")
    );
    let jobs = output(&mut cluster.gestus(&format!("{submit} --detach")));
    let array = jobs.split(' ').next().unwrap();
    let follower =
        cluster.gestus(&submit).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();

    let mut waiting = vec!["1/2", "2/2"];
    wait_for("work on both shards", || {
        waiting.retain(|&shard| {
            let Some(process) = at_work(&collection, shard) else { return true };
            match shard {
                "1/2" => output(Command::new("sh").args(["-c", "kill -KILL $0", &process])),
                _ => output(&mut cluster.tool(&format!("scontrol requeue {array}_1"))),
            };
            false
        });
        waiting.is_empty().then_some(())
    });
    let followed = follower.wait_with_output().unwrap();
    let [said, told] =
        [followed.stdout, followed.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(
        said.starts_with("Merged 65 images") && told.contains(&format!("job {array} ")),
        "{said}{told}"
    );
    assert_eq!(workshop.contents(name), workshop.contents("single"));

    let tasks = output(&mut cluster.tool(&format!("scontrol --oneliner show job {array}")));
    assert_eq!(tasks.matches("Restarts=1").count(), 2, "{tasks}");
    let log = fs::read_to_string(collection.join(format!("parts/logs/{array}-0.log"))).unwrap();
    assert!(log.contains("Shard 1/2") && !log.contains("; 0 unchanged"), "{log}");
}
