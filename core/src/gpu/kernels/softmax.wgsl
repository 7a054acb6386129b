fn fold(share: Share) {
    let row = measure(share);
    let log_total = Log(row.total);
    for (var k = share.lane; k < p.len && share.exists; k += p.lanes) {
        let shifted = rounded(logit(share, k) - row.largest);
        results[share.line * p.len + k] = select(Exp(shifted) / row.total, shifted - log_total, LOGARITHM);
    }
}
