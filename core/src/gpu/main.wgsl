// The entry point of every kernel, and the functions that most of them need.

@group(0) @binding(0) var<uniform> p: Parameters;

const THREADS = 256u;

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) place: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let group = place.y * grid.x + place.x;
    if group < p.groups {
        run(group, thread);
    }
}

// The compiler cannot see that `p.zero` is 0. So it can neither fuse the op that gave `x` with the
// next one nor reorder them, and both round as they do on the CPU.
fn rounded(x: f32) -> f32 {
    return bitcast<f32>(bitcast<u32>(x) + p.zero);
}

// A compiler may assume that floats are finite, so these use their bits.
fn infinity() -> f32 {
    return bitcast<f32>(0x7f800000u ^ p.zero);
}

fn not_a_number() -> f32 {
    return bitcast<f32>(0x7fc00000u ^ p.zero);
}

fn is_nan(x: f32) -> bool {
    return (bitcast<u32>(x) & 0x7fffffffu) > 0x7f800000u;
}

fn is_finite(x: f32) -> bool {
    return (bitcast<u32>(x) & 0x7fffffffu) < 0x7f800000u;
}

fn Maximum(x: f32, y: f32) -> f32 {
    return select(select(x, y, x < y || is_nan(y)), x, is_nan(x));
}

fn Minimum(x: f32, y: f32) -> f32 {
    return select(select(x, y, y < x || is_nan(y)), x, is_nan(x));
}
