// Gives each element a thread.

fn run(group: u32, thread: u32) {
    let i = group * THREADS + thread;
    if i < p.count {
        element(i);
    }
}
