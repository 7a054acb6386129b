// `plan` has three numbers for each row to change, and then the lists of rows that they point to.

fn element(i: u32) {
    let part = 3u * (i / p.width);
    let column = i % p.width;
    var sum = sums[plan[part] * p.width + column];
    for (var entry = plan[part + 1u]; entry < plan[part + 2u]; entry++) {
        sum += values[plan[entry] * p.width + column] * p.sign;
    }
    sums[plan[part] * p.width + column] = sum;
}
