// Finds the first place of the largest element of each line, after multiplying by `p.sign`.

fn fold(share: Share) {
    let first = share.line / p.step * p.len * p.step + share.line % p.step;
    var best = -infinity();
    var place = 0u;
    for (var k = share.lane; k < p.len && share.exists; k += p.lanes) {
        let value = values[first + k * p.step] * p.sign;
        if value > best && !is_nan(value) {
            best = value;
            place = k;
        }
    }
    let largest = across(LARGEST, share, best);
    place = across_bits(FIRST, share, select(p.len, place, best == largest));
    if share.exists && share.lane == 0u {
        places[share.line] = place;
    }
}
