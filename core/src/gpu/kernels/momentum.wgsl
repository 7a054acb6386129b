// The variant is Nesterov's.

fn update(i: u32, j: u32) {
    let velocity = accum[i] * momentum() + grad[j];
    accum[i] = velocity;
    weights[i] -= select(velocity, grad[j] + velocity * momentum(), IS_VARIANT) * lr();
}
