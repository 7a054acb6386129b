// `p.lanes` threads share each line. A kernel defines `fold(share)`.

struct Share {
    thread: u32,
    line: u32,
    lane: u32,
    // The distance between the threads of one line.
    spacing: u32,
    // A thread past the last line has nothing to read, but must still reach each barrier.
    exists: bool,
}

const SUM = 0u;
const PRODUCT = 1u;
const LARGEST = 2u;
const SMALLEST = 3u;
// Of integers, in the bits of a float.
const FIRST = 4u;

var<workgroup> partial: array<u32, THREADS>;

fn run(group: u32, thread: u32) {
    // Adjacent threads read adjacent elements.
    let side_by_side = THREADS / p.lanes;
    let spacing = select(side_by_side, 1u, p.step == 1u);
    let line = group * side_by_side + select(thread % side_by_side, thread / p.lanes, p.step == 1u);
    fold(Share(thread, line, thread / spacing % p.lanes, spacing, line < p.lines));
}

fn neutral(kind: u32) -> f32 {
    return select(select(infinity(), -infinity(), kind == LARGEST), f32(kind), kind <= PRODUCT);
}

fn combined(kind: u32, x: f32, y: f32) -> f32 {
    switch kind {
        case SUM: { return rounded(x + y); }
        case PRODUCT: { return x * y; }
        case LARGEST: { return Maximum(x, y); }
        default: { return Minimum(x, y); }
    }
}

// Combines a value of each thread of the line, and gives the result to all of them.
fn across_bits(kind: u32, share: Share, bits: u32) -> u32 {
    workgroupBarrier();
    partial[share.thread] = bits;
    for (var distance = p.lanes / 2u; distance > 0u; distance /= 2u) {
        workgroupBarrier();
        if share.lane < distance {
            let own = partial[share.thread];
            let other = partial[share.thread + distance * share.spacing];
            let both = bitcast<u32>(combined(kind, bitcast<f32>(own), bitcast<f32>(other)));
            partial[share.thread] = select(both, min(own, other), kind == FIRST);
        }
    }
    workgroupBarrier();
    return partial[share.thread - share.lane * share.spacing];
}

fn across(kind: u32, share: Share, value: f32) -> f32 {
    return bitcast<f32>(across_bits(kind, share, bitcast<u32>(value)));
}
