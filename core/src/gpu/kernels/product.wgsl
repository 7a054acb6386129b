// A workgroup computes one tile of the product `a b`, over one part of the inner axis. Each thread
// keeps `QUADS` by `QUADS` blocks of 4 by 4 sums in registers.

fn run(group: u32, thread: u32) {
    let left = group % p.across * 4u * b_WIDTH;
    let top = group / p.across % p.down * 4u * a_WIDTH;
    let layer = group / (p.across * p.down);
    let start = layer % p.parts * p.part;
    let end = min(start + p.part, p.inner);
    a_begin(thread, layer / p.parts, top, p.rows);
    b_begin(thread, layer / p.parts, left, p.columns);
    let y = thread / b_THREADS;
    let x = thread % b_THREADS;

    var sums: array<vec4<f32>, 4u * QUADS * QUADS>;
    a_fetch(thread, start, end);
    b_fetch(thread, start, end);
    for (var first = start; first < end; first += DEPTH) {
        workgroupBarrier();
        a_share(thread);
        b_share(thread);
        workgroupBarrier();
        // The next elements arrive from memory while these are multiplied.
        a_fetch(thread, first + DEPTH, end);
        b_fetch(thread, first + DEPTH, end);
        for (var k = 0u; k < DEPTH; k++) {
            for (var block = 0u; block < QUADS * QUADS; block++) {
                let column = a_quad(k, y + block / QUADS * a_THREADS);
                let row = b_quad(k, x + block % QUADS * b_THREADS);
                sums[4u * block] += column.x * row;
                sums[4u * block + 1u] += column.y * row;
                sums[4u * block + 2u] += column.z * row;
                sums[4u * block + 3u] += column.w * row;
            }
        }
    }

    for (var sum = 0u; sum < 4u * QUADS * QUADS; sum++) {
        let row = top + 4u * (y + sum / 4u / QUADS * a_THREADS) + sum % 4u;
        let column = left + 4u * (x + sum / 4u % QUADS * b_THREADS);
        for (var lane = 0u; lane < 4u; lane++) {
            if row < p.rows && column + lane < p.columns {
                product[(layer * p.rows + row) * p.columns + column + lane] = sums[sum][lane];
            }
        }
    }
}
