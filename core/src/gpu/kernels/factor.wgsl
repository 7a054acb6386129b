// Brings a tile of the factor `$` to shared memory.
//
// A line is a row of `a` or a column of `b`, and a quad is one element of four adjacent lines.
// The factor defines `$_at($_line(batch, i) + $_inner(k))`, its element `k` of line `i`, and
// `$_ALONG_INNER`, which says that the elements of a line are adjacent in memory.

const $_WIDTH = $_THREADS * QUADS;
const $_LOADS = (DEPTH * $_WIDTH + THREADS - 1u) / THREADS;

// The extra quad in each row keeps threads from writing to the same bank.
var<workgroup> $_tile: array<vec4<f32>, DEPTH * ($_WIDTH + 1u)>;
var<private> $_lines: array<vec3<i32>, 4u * $_LOADS>;
var<private> $_fetched: array<vec4<f32>, $_LOADS>;

// The quad and the depth of one of a thread's loads.
fn $_spot(thread: u32, load: u32) -> vec2<u32> {
    let i = (load * THREADS + thread) % (DEPTH * $_WIDTH);
    return select(vec2(i % $_WIDTH, i / $_WIDTH), vec2(i / DEPTH, i % DEPTH), $_ALONG_INNER);
}

// Lines past the last repeat it, and their sums are not stored.
fn $_begin(thread: u32, batch: u32, first: u32, count: u32) {
    for (var i = 0u; i < 4u * $_LOADS; i++) {
        $_lines[i] = $_line(batch, min(first + 4u * $_spot(thread, i / 4u).x + i % 4u, count - 1u));
    }
}

fn $_fetch(thread: u32, first: u32, end: u32) {
    for (var load = 0u; load < $_LOADS; load++) {
        let k = first + $_spot(thread, load).y;
        $_fetched[load] = vec4(0.0);
        if k < end && thread < DEPTH * $_WIDTH {
            let inner = $_inner(k);
            $_fetched[load] = vec4(
                $_at($_lines[4u * load] + inner),
                $_at($_lines[4u * load + 1u] + inner),
                $_at($_lines[4u * load + 2u] + inner),
                $_at($_lines[4u * load + 3u] + inner),
            );
        }
    }
}

fn $_share(thread: u32) {
    for (var load = 0u; load < $_LOADS; load++) {
        let spot = $_spot(thread, load);
        if thread < DEPTH * $_WIDTH {
            $_tile[spot.y * ($_WIDTH + 1u) + spot.x] = $_fetched[load];
        }
    }
}

fn $_quad(k: u32, quad: u32) -> vec4<f32> {
    return $_tile[k * ($_WIDTH + 1u) + quad];
}
