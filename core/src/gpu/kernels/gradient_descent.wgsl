fn update(i: u32, j: u32) {
    weights[i] -= rounded(delta[j] * alpha());
}
