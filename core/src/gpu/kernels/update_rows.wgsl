// Each pair is a row of the variable, and a row of its gradient.

fn element(i: u32) {
    let pair = 2u * (i / p.width);
    update(pairs[pair] * p.width + i % p.width, pairs[pair + 1u] * p.width + i % p.width);
}
