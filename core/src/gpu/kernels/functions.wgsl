// The element-wise ops, under TensorFlow's names. See also `elementary.wgsl` and `main.wgsl`.

fn Copy(x: f32) -> f32 { return x; }
fn Neg(x: f32) -> f32 { return -x; }
fn Abs(x: f32) -> f32 { return abs(x); }
fn Sign(x: f32) -> f32 { return select(sign(x), x, is_nan(x)); }
fn Square(x: f32) -> f32 { return x * x; }
fn Relu(x: f32) -> f32 { return Maximum(x, 0.0); }
fn Sqrt(x: f32) -> f32 { return sqrt(x); }
fn Rsqrt(x: f32) -> f32 { return 1.0 / rounded(sqrt(x)); }
fn Reciprocal(x: f32) -> f32 { return 1.0 / x; }
fn Floor(x: f32) -> f32 { return floor(x); }
fn Sigmoid(x: f32) -> f32 { return 1.0 / (1.0 + Exp(-x)); }
fn Softplus(x: f32) -> f32 { return Relu(x) + Log1p(Exp(-abs(x))); }

fn Add(x: f32, y: f32) -> f32 { return x + y; }
fn AddV2(x: f32, y: f32) -> f32 { return x + y; }
fn Sub(x: f32, y: f32) -> f32 { return x - y; }
fn Mul(x: f32, y: f32) -> f32 { return x * y; }
fn FloorDiv(x: f32, y: f32) -> f32 { return floor(RealDiv(x, y)); }
fn SquaredDifference(x: f32, y: f32) -> f32 { return Square(rounded(x - y)); }

fn ReluGrad(dy: f32, x: f32) -> f32 { return Select(Greater(x, 0.0), dy, 0.0); }
fn SoftplusGrad(dy: f32, x: f32) -> f32 { return dy * Sigmoid(x); }
fn SqrtGrad(y: f32, dy: f32) -> f32 { return dy * 0.5 / y; }
fn RsqrtGrad(y: f32, dy: f32) -> f32 { return dy * -0.5 * y * (y * y); }
fn ReciprocalGrad(y: f32, dy: f32) -> f32 { return -dy * y * y; }
fn TanhGrad(y: f32, dy: f32) -> f32 { return dy * (1.0 - y * y); }
fn SigmoidGrad(y: f32, dy: f32) -> f32 { return dy * y * (1.0 - y); }

fn ordered(x: f32, y: f32, holds: bool) -> f32 { return f32(holds && !is_nan(x) && !is_nan(y)); }
fn Equal(x: f32, y: f32) -> f32 { return ordered(x, y, x == y); }
fn NotEqual(x: f32, y: f32) -> f32 { return 1.0 - Equal(x, y); }
fn Less(x: f32, y: f32) -> f32 { return ordered(x, y, x < y); }
fn LessEqual(x: f32, y: f32) -> f32 { return ordered(x, y, x <= y); }
fn Greater(x: f32, y: f32) -> f32 { return ordered(x, y, x > y); }
fn GreaterEqual(x: f32, y: f32) -> f32 { return ordered(x, y, x >= y); }

fn Select(condition: f32, x: f32, y: f32) -> f32 { return select(y, x, condition != 0.0); }
fn Leaky(value: f32, x: f32, factor: f32) -> f32 { return Select(Greater(x, 0.0), value, value * factor); }

// A GPU multiplies by an approximate reciprocal, so 6 / 3 may be less than 2. Its remainder
// corrects the quotient, where multiply-add is fused and the remainder is therefore exact.
fn RealDiv(x: f32, y: f32) -> f32 {
    let probe = rounded(4097.0);
    let is_fused = fma(probe, probe, rounded(-16785408.0)) != 0.0;
    let quotient = rounded(x / y);
    let corrected = quotient + rounded(fma(-quotient, y, x)) / y;
    return select(quotient, corrected, is_fused && is_finite(corrected));
}

// Long division, in which every step is exact.
fn FloorMod(x: f32, y: f32) -> f32 {
    if !is_finite(x) || is_nan(y) || y == 0.0 {
        return not_a_number();
    }
    var rest = abs(x);
    for (var shift = frexp(rest).exp - frexp(y).exp; shift >= 0 && is_finite(y); shift--) {
        let part = ldexp(frexp(abs(y)).fract * 2.0, frexp(y).exp + shift - 1);
        rest = select(rest, rest - part, rest >= part);
    }
    let signed = select(rest, -rest, x < 0.0);
    return select(signed, signed + y, rest != 0.0 && (x < 0.0) != (y < 0.0));
}

fn Pow(x: f32, y: f32) -> f32 {
    let is_whole = y == floor(y) && !is_nan(y);
    if is_whole && abs(y) <= 64.0 {
        var power = 1.0;
        var factor = select(x, RealDiv(1.0, x), y < 0.0);
        for (var bits = u32(abs(y)); bits != 0u; bits >>= 1u) {
            power = select(power, power * factor, (bits & 1u) == 1u);
            factor *= factor;
        }
        return power;
    }
    if !is_nan(x) && (x == 1.0 || (x == -1.0 && is_whole && !is_finite(y))) {
        return 1.0;
    }
    if x < 0.0 && is_finite(x) && !is_whole {
        return not_a_number();
    }
    let magnitude = Exp(y * Log(abs(x)));
    return select(magnitude, -magnitude, x < 0.0 && is_whole && floor(y * 0.5) != y * 0.5);
}
