// Philox4x32-10, as in `kernel/random.rs`. A thread draws four values.

fn element(i: u32) {
    let values = draw(i);
    for (var lane = 0u; lane < min(4u, p.len - 4u * i); lane++) {
        results[4u * i + lane] = values[lane];
    }
}

// The block that is this far along the stream.
fn uniforms(low: u32, high: u32) -> vec4<f32> {
    var words = vec4(p.block_low + low, p.block_high + high, p.stream_low, p.stream_high);
    words.y += u32(words.x < low);
    var key = vec2(p.key_low, p.key_high);
    for (var pass_number = 0; pass_number < 10; pass_number++) {
        words = vec4(
            high_product(0xcd9e8d57u, words.z) ^ words.y ^ key.x,
            0xcd9e8d57u * words.z,
            high_product(0xd2511f53u, words.x) ^ words.w ^ key.y,
            0xd2511f53u * words.x,
        );
        key += vec2(0x9e3779b9u, 0xbb67ae85u);
    }
    return vec4<f32>(words & vec4(0x7fffffu)) * (1.0 / 8388608.0);
}

// The Box-Muller transform.
fn normal_pair(pair: vec2<f32>) -> vec2<f32> {
    let angle = 6.283185307179586 * pair.y;
    return sqrt(-2.0 * Log(max(pair.x, 1e-7))) * vec2(Sin(angle), Cos(angle));
}

fn normals(low: u32, high: u32) -> vec4<f32> {
    let block = uniforms(low, high);
    return vec4(normal_pair(block.xy), normal_pair(block.zw));
}

fn RandomUniform(i: u32) -> vec4<f32> {
    return uniforms(i, 0u);
}

fn RandomStandardNormal(i: u32) -> vec4<f32> {
    return normals(i, 0u);
}

// 256 blocks are reserved for each thread.
fn TruncatedNormal(i: u32) -> vec4<f32> {
    var kept = vec4(0.0);
    var count = 0u;
    for (var block = 0u; block < 256u && count < 4u; block++) {
        let drawn = normals((i << 8u) + block, i >> 24u);
        for (var lane = 0u; lane < 4u; lane++) {
            if abs(drawn[lane]) < 2.0 && count < 4u {
                kept[count] = drawn[lane];
                count++;
            }
        }
    }
    return kept;
}
