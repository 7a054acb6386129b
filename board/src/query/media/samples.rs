//! The type of an encoded image or audio clip.

/// The type under which a sample may be served. The type that a log states is not trusted, and only
/// formats that cannot hold script are recognised, which leaves SVG out.
pub fn content_type(sample: &[u8]) -> Option<&'static str> {
    type Test = fn(&[u8]) -> bool;
    const TYPES: [(Test, &str); 9] = [
        (infer::image::is_png, "image/png"),
        (infer::image::is_jpeg, "image/jpeg"),
        (infer::image::is_gif, "image/gif"),
        (infer::image::is_webp, "image/webp"),
        (infer::image::is_bmp, "image/bmp"),
        (infer::audio::is_wav, "audio/wav"),
        (infer::audio::is_mp3, "audio/mpeg"),
        (infer::audio::is_ogg, "audio/ogg"),
        (infer::audio::is_flac, "audio/flac"),
    ];
    TYPES.into_iter().find_map(|(is, name)| is(sample).then_some(name))
}
