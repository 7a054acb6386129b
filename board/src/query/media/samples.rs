//! Detects the media type of an encoded image, audio clip or video.

/// The `Content-Type` with which a sample may be served. The type stated in the log is not trusted.
/// Only formats that cannot contain scripts are recognised, which excludes SVG.
pub fn content_type(sample: &[u8]) -> Option<&'static str> {
    type Test = fn(&[u8]) -> bool;
    const TYPES: [(Test, &str); 12] = [
        (infer::image::is_png, "image/png"),
        (infer::image::is_jpeg, "image/jpeg"),
        (infer::image::is_gif, "image/gif"),
        (infer::image::is_webp, "image/webp"),
        (infer::image::is_bmp, "image/bmp"),
        (infer::audio::is_wav, "audio/wav"),
        (infer::audio::is_mp3, "audio/mpeg"),
        (infer::audio::is_ogg, "audio/ogg"),
        (infer::audio::is_flac, "audio/flac"),
        (infer::video::is_mp4, "video/mp4"),
        (infer::video::is_mov, "video/mp4"),
        (infer::video::is_webm, "video/webm"),
    ];
    TYPES.into_iter().find_map(|(is, name)| is(sample).then_some(name))
}
