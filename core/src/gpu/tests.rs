//! What a program cannot cause on purpose.

use super::*;
use crate::ErrorKind;
use crate::op::{Distribution, State};

#[test]
fn a_lost_device_is_an_error_for_work_and_for_downloads() -> Result<()> {
    let mut gpu = Gpu::on(Arc::new(Adapter::open()?))?;
    let mut stream = crate::kernel::Stream::new(1, 2);
    let values = gpu.draw(Distribution::RandomUniform, &mut stream, &[1000])?;
    gpu.end_run()?;
    gpu.adapter.device.destroy();

    let update = |gpu: &mut Gpu| {
        gpu.update(&State::AssignAdd, &mut [values.clone(), values.clone()]).and(gpu.end_run())
    };
    for error in [gpu.download(&mut [values.clone()]), update(&mut gpu)].map(Result::unwrap_err) {
        assert!(matches!(error.kind(), ErrorKind::Gpu(_)), "{error}");
        assert!(error.to_string().contains("lost"), "{error}");
    }
    Ok(())
}
