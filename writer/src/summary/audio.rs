//! Encodes audio samples as 16-bit WAV.

use super::{interleaved, plain};
use crate::error::require;
use crate::proto::{self, Payload, SummaryValue};
use crate::{Error, Number, Result, record};

const BYTES_PER_SAMPLE: u16 = 2;
const MAX_CHANNELS: usize = 32;
const MAX_SAMPLE_RATE: f64 = 1e6;

/// Samples for [`FileWriter::add_audio`](crate::FileWriter::add_audio), with their rate in hertz.
///
/// Floats range from -1 to 1, and integers over the range of `i16`. Values out of range are
/// clipped, and NaN is silence.
///
/// ```
/// use scopeboard_writer::{Audio, FileWriter};
///
/// # let logdir = tempfile::tempdir()?;
/// # let writer = FileWriter::new(&logdir)?;
/// let tone: Vec<f32> = (0..16_000).map(|time| (time as f32 * 0.17).sin()).collect();
/// writer.add_audio("tone", Audio::mono(&tone, 16_000), 0)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use = "a clip is logged by `FileWriter::add_audio`"]
pub struct Audio<'a, T> {
    samples: &'a [T],
    channels: usize,
    channels_first: bool,
    rate: f64,
}

impl<'a, T: Number> Audio<'a, T> {
    /// One channel.
    pub fn mono(samples: &'a [T], rate: impl Number) -> Self {
        Self::interleaved(samples, 1, rate)
    }

    /// Interleaved channels, as in audio files: `[frames, channels]`.
    pub fn interleaved(samples: &'a [T], channels: usize, rate: impl Number) -> Self {
        Self { samples, channels, channels_first: false, rate: rate.widen().round() }
    }

    /// One channel after another, as in torchaudio: `[channels, frames]`.
    pub fn planar(samples: &'a [T], channels: usize, rate: impl Number) -> Self {
        Self { channels_first: true, ..Self::interleaved(samples, channels, rate) }
    }

    #[doc(hidden)]
    pub fn encode(&self, tag: &str) -> Result<SummaryValue> {
        let (Self { channels, rate, .. }, len) = (*self, self.samples.len());
        require!(
            (1..=MAX_CHANNELS).contains(&channels),
            tag,
            "an audio clip must have 1 to {MAX_CHANNELS} channels, not {channels}"
        );
        require!(len % channels == 0, tag, "{len} samples do not divide among {channels} channels");
        require!(
            (1.0..=MAX_SAMPLE_RATE).contains(&rate),
            tag,
            "the sample rate must be 1 to {MAX_SAMPLE_RATE} Hz, not {rate}"
        );
        let bytes = len.saturating_mul(BYTES_PER_SAMPLE.into());
        if bytes as u64 > record::MAX_PAYLOAD {
            return Err(Error::TooLarge { bytes });
        }

        let scale = if T::INTEGER { 1.0 } else { i16::MAX.into() };
        let encoded = |x: T| ((x.widen() * scale).round() as i16).to_le_bytes();
        let mut file = wav_header(channels as u16, rate as u32, bytes as u32);
        let planes = if self.channels_first { channels } else { 1 };
        file.extend(interleaved(self.samples, planes).flat_map(encoded));
        let audio = proto::Audio {
            sample_rate: rate as f32,
            num_channels: channels as i64,
            length_frames: (len / channels) as i64,
            encoded_audio_string: file,
            content_type: "audio/wav".into(),
        };
        Ok(plain(tag, Payload::Audio(audio)))
    }
}

fn wav_header(channels: u16, rate: u32, data_bytes: u32) -> Vec<u8> {
    const PCM: u16 = 1;
    let frame_bytes = channels * BYTES_PER_SAMPLE;
    let parts: [&[u8]; _] = [
        b"RIFF",
        &(36 + data_bytes).to_le_bytes(),
        b"WAVEfmt ",
        &16_u32.to_le_bytes(),
        &PCM.to_le_bytes(),
        &channels.to_le_bytes(),
        &rate.to_le_bytes(),
        &(rate * u32::from(frame_bytes)).to_le_bytes(),
        &frame_bytes.to_le_bytes(),
        &(8 * BYTES_PER_SAMPLE).to_le_bytes(),
        b"data",
        &data_bytes.to_le_bytes(),
    ];
    parts.concat()
}
