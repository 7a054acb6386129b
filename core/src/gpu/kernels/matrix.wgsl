// The factor `$` is a batch of row-major matrices, which may be transposed.

fn $_line(batch: u32, i: u32) -> vec3<i32> {
    let first = $_matrix(batch) * p.$_rows * p.$_columns;
    return vec3(i32(first + select(i, i * p.$_columns, $_ALONG_INNER)), 0, 0);
}

fn $_inner(k: u32) -> vec3<i32> {
    return vec3(i32(select(k * p.$_columns, k, $_ALONG_INNER)), 0, 0);
}

fn $_at(place: vec3<i32>) -> f32 {
    return $[place.x];
}
