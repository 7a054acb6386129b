//! The encoded images or clips of one step.

use scopeboard_writer::proto::Payload;

use super::tensor::Tensor;
use super::{Error, read};
use crate::store::{Item, Kind, Located, Run};

/// How many samples a value holds, by the index alone. `kind` is images or audio.
pub fn count(kind: &Kind, item: &Item) -> usize {
    let sizes = if *kind == Kind::Images { 2 } else { 0 };
    item.rows.map_or(1, |rows| rows.saturating_sub(sizes) as usize)
}

/// `kind` is images or audio. This blocks.
pub fn read_samples(run: &Run, kind: &Kind, located: &Located) -> Result<Vec<Vec<u8>>, Error> {
    match read(run, located)? {
        Payload::Image(image) => Ok(vec![image.encoded_image_string]),
        Payload::Audio(audio) => Ok(vec![audio.encoded_audio_string]),
        payload if *kind == Kind::Images => {
            let tensor = Tensor::new(payload, "a width, a height and images, as strings")?;
            let [(2..)] = tensor.shape[..] else { return Err(tensor.mismatch()) };
            Ok(tensor.into_strings()?.split_off(2))
        }
        payload => {
            let tensor =
                Tensor::new(payload, "clips and their labels, as strings of shape [k, 2]")?;
            let ([_, 2] | [0]) = tensor.shape[..] else { return Err(tensor.mismatch()) };
            Ok(tensor.into_strings()?.into_iter().step_by(2).collect())
        }
    }
}

/// The type under which a sample may be served. What a log says of it is not trusted, and only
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
