// The factor `$` is a convolution's filter, with a line for each input channel.

const $_ALONG_INNER = true;

fn $_line(batch: u32, channel: u32) -> vec3<i32> {
    return vec3(i32(channel * p.filters), 0, 0);
}

fn $_inner(k: u32) -> vec3<i32> {
    return vec3(i32(k / p.filters * p.channels * p.filters + k % p.filters), 0, 0);
}

fn $_at(place: vec3<i32>) -> f32 {
    return $[place.x];
}
