fn update(i: u32, j: u32) {
    let square = ms[i] + (grad[j] * grad[j] - ms[i]) * rounded(1.0 - rho());
    let velocity = mom[i] * momentum() + grad[j] * lr() / sqrt(square + epsilon());
    ms[i] = square;
    mom[i] = velocity;
    weights[i] -= velocity;
}
