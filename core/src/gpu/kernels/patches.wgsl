// The factor `$` is the patches of images. A place is an offset, then a row and a column of pixels.
//
// If `REVERSED`, the images are the gradient of a convolution's output, and each patch is the
// part of it that one pixel of the input contributed to.

fn corner(i: u32) -> vec3<i32> {
    if REVERSED {
        let first = i / (p.width * p.height) * p.out_height * p.out_width * p.filters;
        return vec3<i32>(vec3(first, i / p.width % p.height + p.top, i % p.width + p.left));
    }
    let first = i / (p.out_width * p.out_height) * p.height * p.width * p.channels;
    let row = i / p.out_width % p.out_height;
    return vec3<i32>(vec3(first, row * p.stride_y - p.top, i % p.out_width * p.stride_x - p.left));
}

fn tap(k: u32) -> vec3<i32> {
    let channels = select(p.channels, p.filters, REVERSED);
    let cell = vec2<i32>(vec2(k / channels / p.window_width, k / channels % p.window_width));
    return vec3(i32(k % channels), select(cell, -cell, REVERSED));
}

// For the filter's gradient the matrix is transposed.
fn $_line(batch: u32, i: u32) -> vec3<i32> {
    return select(tap(i), corner(i), $_ALONG_INNER);
}

fn $_inner(k: u32) -> vec3<i32> {
    return select(corner(k), tap(k), $_ALONG_INNER);
}

fn $_at(place: vec3<i32>) -> f32 {
    // A negative row or column becomes too large.
    var pixel = vec2<u32>(place.yz);
    let strides = vec2(p.stride_y, p.stride_x);
    if REVERSED && any(strides != vec2(1u)) {
        pixel = select(vec2(0xffffffffu), pixel / strides, all(pixel % strides == vec2(0u)) && all(place.yz >= vec2(0)));
    }
    let sizes = select(vec3(p.height, p.width, p.channels), vec3(p.out_height, p.out_width, p.filters), REVERSED);
    if any(pixel >= sizes.xy) {
        return 0.0;
    }
    return $[u32(place.x) + (pixel.x * sizes.y + pixel.y) * sizes.z];
}
