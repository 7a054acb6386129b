// The results are (outer, `p.depth`, `p.width`).

fn element(i: u32) {
    let row = i / p.width;
    results[i] = select(off[0], on[0], hot[row / p.depth * p.width + i % p.width] == row % p.depth);
}
