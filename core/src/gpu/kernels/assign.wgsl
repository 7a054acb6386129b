// The variant subtracts.

fn update(i: u32, j: u32) {
    weights[i] += select(value[j], -value[j], IS_VARIANT);
}
