// Functions whose built-in forms are too rough, or are undefined for part of their range.

fn Exp(x: f32) -> f32 {
    let value = select(select(exp(x), infinity(), x > 88.72284), 0.0, x < -104.0);
    return select(value, x, is_nan(x));
}

fn exp_minus_one(x: f32) -> f32 {
    let tail = 1.0 / 24 + x * (1.0 / 120 + x * (1.0 / 720 + x * (1.0 / 5040)));
    return select(Exp(x) - 1.0, x + x * x * (0.5 + x * (1.0 / 6 + x * tail)), abs(x) < 0.35);
}

fn Log(x: f32) -> f32 {
    if is_nan(x) || x < 0.0 {
        return not_a_number();
    }
    if x == 0.0 || !is_finite(x) {
        return select(x, -infinity(), x == 0.0);
    }
    // x = 2ⁿ m, with m from √½ to √2. The factor makes a subnormal number normal.
    let is_tiny = x < 1e-30;
    let bits = bitcast<i32>(select(x, x * 4294967296.0, is_tiny));
    let power = (bits - 0x3f3504f3) >> 23u;
    let m = bitcast<f32>(bits - (power << 23u));
    let s = (m - 1.0) / (m + 1.0);
    let t = s * s;
    let series = 2.0 * s + 2.0 * s * t * (1.0 / 3 + t * (1.0 / 5 + t * (1.0 / 7 + t * (1.0 / 9))));
    return f32(power - select(0, 32, is_tiny)) * 0.6931471805599453 + series;
}

fn Log1p(x: f32) -> f32 {
    let sum = rounded(1.0 + x);
    if !is_finite(x) || abs(x) > 0.5 {
        return Log(sum);
    }
    return select(Log(sum) * (x / rounded(sum - 1.0)), x, sum == 1.0);
}

fn Tanh(x: f32) -> f32 {
    let excess = exp_minus_one(2.0 * min(abs(x), 10.0));
    let size = select(min(excess / (excess + 2.0), 1.0), 1.0, abs(x) >= 10.0);
    return select(sign(x) * size, x, is_nan(x));
}

// The polynomial is that of `array/elementary.rs`.
fn Erf(x: f32) -> f32 {
    let t = min(abs(x), 4.0);
    let tail = 2.056097e-4 + t * (1.251818e-3 + t * (-3.8102447e-4 + t * 4.071103e-5));
    let fit = 1.1283791671 + t * (0.6366165 + t * (0.10281438 + t * (-0.019321634 + t * tail)));
    return select(-sign(x) * exp_minus_one(-t * fit), x, is_nan(x));
}

// The upper half of a 64-bit product.
fn high_product(x: u32, y: u32) -> u32 {
    let first = (x >> 16u) * (y & 0xffffu) + (((x & 0xffffu) * (y & 0xffffu)) >> 16u);
    let second = (x & 0xffffu) * (y >> 16u) + (first & 0xffffu);
    return (x >> 16u) * (y >> 16u) + (first >> 16u) + (second >> 16u);
}

// The fraction of a whole turn in an angle of at least 0.5, in units of 2⁻³².
fn turns(angle: f32) -> u32 {
    // The bits of 1 / 2π, after a word of zeros.
    var words = array(0u, 0x28be60dbu, 0x9391054au, 0x7f09d5f4u, 0x7d4d3770u, 0x36d8a566u, 0x4f10e410u);
    let mantissa = (bitcast<u32>(angle) & 0x7fffffu) | 0x800000u;
    let place = (bitcast<u32>(angle) >> 23u) - 118u;
    let word = place / 32u;
    let shift = place % 32u;
    let upper = (words[word] << shift) | ((words[word + 1u] >> 1u) >> (31u - shift));
    let lower = (words[word + 1u] << shift) | ((words[word + 2u] >> 1u) >> (31u - shift));
    return mantissa * upper + high_product(mantissa, lower);
}

// The sine of a positive angle plus some right angles.
fn wave(angle: f32, right_angles: u32) -> f32 {
    if !is_finite(angle) {
        return not_a_number();
    }
    var x = angle;
    var quarter = right_angles;
    if angle > 0.785 {
        let turn = turns(angle);
        let nearest = (turn + 0x20000000u) >> 30u;
        x = f32(bitcast<i32>(turn - (nearest << 30u))) * (6.283185307179586 / 4294967296.0);
        quarter += nearest;
    }
    let t = x * x;
    let sine = x + x * t * (-1.0 / 6 + t * (1.0 / 120 + t * (-1.0 / 5040 + t * (1.0 / 362880))));
    let cosine = 1.0 + t * (-0.5 + t * (1.0 / 24 + t * (-1.0 / 720 + t * (1.0 / 40320))));
    let value = select(sine, cosine, (quarter & 1u) == 1u);
    return select(value, -value, (quarter & 2u) == 2u);
}

fn Sin(x: f32) -> f32 {
    return wave(abs(x), select(0u, 2u, x < 0.0));
}

fn Cos(x: f32) -> f32 {
    return wave(abs(x), 1u);
}
