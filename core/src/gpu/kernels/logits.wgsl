// What softmax and cross-entropy need to know of a row of logits.

struct Row {
    largest: f32,
    // The sum of the exponentials of the logits less the largest.
    total: f32,
}

fn logit(share: Share, k: u32) -> f32 {
    return logits[logit_at(share.line * p.len + k)];
}

fn measure(share: Share) -> Row {
    var largest = -infinity();
    for (var k = share.lane; k < p.len && share.exists; k += p.lanes) {
        largest = Maximum(largest, logit(share, k));
    }
    largest = across(LARGEST, share, largest);
    var total = 0.0;
    for (var k = share.lane; k < p.len && share.exists; k += p.lanes) {
        total += Exp(logit(share, k) - largest);
    }
    return Row(largest, across(SUM, share, total));
}
