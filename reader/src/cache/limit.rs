//! The default of `--memory`, from the limits that this process runs under.

use std::path::Path;
use std::{env, fs};

const MOST: u64 = 1 << 30;
/// The rest is for summaries, queries and, in a job, the training.
const SHARE_OF_LIMIT: u64 = 4;

/// 1 GiB, or a quarter of the lowest limit of a cgroup, Slurm or `ulimit` if that is less.
pub fn default_memory() -> u64 {
    let read = |path: &Path| fs::read_to_string(path).ok();
    let limits = [of_cgroups(read), of_slurm(|name| env::var(name).ok()), of_process()];
    limits.into_iter().flatten().fold(MOST, |least, limit| least.min(limit / SHARE_OF_LIMIT))
}

/// A cgroup's limit also holds for those below it. In a container, the root is its own cgroup.
fn of_cgroups(read: impl Fn(&Path) -> Option<String>) -> Option<u64> {
    let limit_of = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (root, files): (_, &[_]) = match controllers {
            "" => ("/sys/fs/cgroup", &["memory.max", "memory.high"]),
            _ if controllers.split(',').any(|name| name == "memory") => {
                ("/sys/fs/cgroup/memory", &["memory.limit_in_bytes"])
            }
            _ => return None,
        };
        let folders = Path::new(group).ancestors().map(|group| Path::new(root).join(group));
        let paths = folders.flat_map(|folder| files.iter().map(move |file| folder.join(file)));
        paths.filter_map(|path| read(&path)?.trim().parse().ok()).min()
    };
    read(Path::new("/proc/self/cgroup"))?.lines().filter_map(limit_of).min()
}

/// Slurm counts in MiB, and 0 means all of a node's memory.
fn of_slurm(variable: impl Fn(&str) -> Option<String>) -> Option<u64> {
    let number = |name| variable(name)?.parse::<u64>().ok().filter(|&number| number > 0);
    let by_cpu =
        || number("SLURM_MEM_PER_CPU")?.checked_mul(number("SLURM_CPUS_ON_NODE").unwrap_or(1));
    number("SLURM_MEM_PER_NODE").or_else(by_cpu)?.checked_mul(1 << 20)
}

/// Stacks and the allocator's arenas take much address space, so only half of it counts.
#[cfg(unix)]
fn of_process() -> Option<u64> {
    let limit_of = |resource| {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: `limit` is valid for the call to write to.
        let status = unsafe { libc::getrlimit(resource, &mut limit) };
        (status == 0 && limit.rlim_cur != libc::RLIM_INFINITY).then_some(limit.rlim_cur / 2)
    };
    [libc::RLIMIT_AS, libc::RLIMIT_DATA].into_iter().filter_map(limit_of).min()
}

#[cfg(not(unix))]
fn of_process() -> Option<u64> {
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lookup(pairs: &[(&str, &str)], wanted: &str) -> Option<String> {
        pairs.iter().find(|(name, _)| *name == wanted).map(|(_, value)| value.to_string())
    }

    #[test]
    fn the_lowest_limit_above_the_cgroup_counts() {
        let limit = |files: &[_]| of_cgroups(|path| lookup(files, path.to_str()?));
        let job = [
            ("/proc/self/cgroup", "0::/slurm/job_7/step_0\n"),
            ("/sys/fs/cgroup/slurm/job_7/step_0/memory.max", "max\n"),
            ("/sys/fs/cgroup/slurm/job_7/memory.max", "4000\n"),
            ("/sys/fs/cgroup/slurm/memory.high", "9000\n"),
        ];
        assert_eq!(limit(&job), Some(4000));
        let container = [
            ("/proc/self/cgroup", "5:cpu,cpuacct:/docker/a\n4:memory:/docker/a\n"),
            ("/sys/fs/cgroup/memory/memory.limit_in_bytes", "700\n"),
        ];
        assert_eq!(limit(&container), Some(700));
        assert_eq!(limit(&job[..2]), None);
    }

    #[test]
    fn slurm_limits_a_node_or_each_cpu() {
        let limit = |variables: &[_]| of_slurm(|name| lookup(variables, name));
        assert_eq!(limit(&[("SLURM_MEM_PER_NODE", "2048")]), Some(2 << 30));
        assert_eq!(
            limit(&[("SLURM_MEM_PER_CPU", "512"), ("SLURM_CPUS_ON_NODE", "6")]),
            Some(3 << 30)
        );
        assert_eq!(limit(&[("SLURM_MEM_PER_NODE", "0")]), None);
    }
}
