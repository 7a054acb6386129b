// The variant is Nesterov's.

fn update(i: u32, j: u32) {
    let gradient = grad[j];
    let mean = m[i] + (gradient - m[i]) * rounded(1.0 - beta1());
    let square = v[i] + (gradient * gradient - v[i]) * rounded(1.0 - beta2());
    let rate = lr() * sqrt(1.0 - beta2_power()) / (1.0 - beta1_power());
    let direction = select(mean, gradient * (1.0 - beta1()) + beta1() * mean, IS_VARIANT);
    m[i] = mean;
    v[i] = square;
    weights[i] -= direction * rate / (sqrt(square) + epsilon());
}
