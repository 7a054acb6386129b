// The table is (outer, `p.rows`, `p.width`), and the results are (outer, `p.picks`, `p.width`).

fn element(i: u32) {
    let row = i / p.width;
    results[i] = table[(row / p.picks * p.rows + indices[row % p.picks]) * p.width + i % p.width];
}
