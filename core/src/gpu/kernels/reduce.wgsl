// Folds the middle axis of (outer, `p.whole`, `p.step`) into (outer, `p.parts`, `p.step`).

fn fold(share: Share) {
    let block = share.line / p.step;
    let start = block % p.parts * p.len;
    let end = select(0u, min(start + p.len, p.whole), share.exists);
    let first = block / p.parts * p.whole * p.step + share.line % p.step;
    var total = neutral(KIND);
    for (var k = start + share.lane; k < end; k += p.lanes) {
        total = combined(KIND, total, values[first + k * p.step]);
    }
    total = across(KIND, share, total);
    if share.exists && share.lane == 0u {
        totals[share.line] = RealDiv(total, p.divisor);
    }
}
