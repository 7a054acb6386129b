// Adds to each element the one that is `p.distance` before it.

fn element(i: u32) {
    let place = i / p.step % p.len;
    let is_reversed = p.reverse == 1u;
    var sum = select(0.0, values[i], p.keeps_own == 1u);
    if select(place, p.len - 1u - place, is_reversed) >= p.distance {
        sum += values[select(i - p.distance * p.step, i + p.distance * p.step, is_reversed)];
    }
    sums[i] = sum;
}
