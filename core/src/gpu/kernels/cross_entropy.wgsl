fn fold(share: Share) {
    let row = measure(share);
    let log_total = Log(row.total);
    var loss = 0.0;
    for (var k = share.lane; k < p.len && share.exists; k += p.lanes) {
        let shifted = rounded(logit(share, k) - row.largest);
        let weight = label(share.line, k);
        gradient[share.line * p.len + k] = Exp(shifted) / row.total - weight;
        // With classes for labels, another class may have the logit -∞.
        if !IS_SPARSE || weight == 1.0 {
            loss -= weight * (shifted - log_total);
        }
    }
    loss = across(SUM, share, loss);
    if share.exists && share.lane == 0u {
        losses[share.line] = loss;
    }
}
