use scopeboard_tests::Server;
use scopeboard_tests::log::{FILE, Log, summary};
use scopeboard_writer::proto::{Payload, TensorProto, TensorShapeProto, data_type};
use serde_json::Value;
use tempfile::tempdir;

use crate::{bytes, fetch, floats, serve, values};

fn mesh(server: &Server, run: &str, tag: &str, sample: &str) -> Value {
    let last = values(server, "mesh", run, tag).pop().unwrap();
    serde_json::from_slice(&fetch(server, &last, sample).1).unwrap()
}

#[test]
fn each_producers_mesh_is_put_together() {
    let server = serve("");
    for (run, tag) in
        [("tensorflow/meshes", "triangle_VERTEX"), ("tensorflow/meshes-x", "triangle_1")]
    {
        let found = mesh(&server, run, tag, "0");
        assert_eq!(floats(&found["vertices"]), [1.0, 1.0, 1.0, 2.0, 1.0, 1.0, 1.0, 2.0, 1.0]);
        assert_eq!(bytes(&found["colors"]), [0, 255, 0].repeat(3));
        assert_eq!(bytes(&found["faces"]), [0_u32, 1, 2].map(u32::to_le_bytes).concat());
    }
    let [first, second] =
        ["0", "1"].map(|sample| mesh(&server, "pytorch/wide", "cloud_VERTEX", sample));
    assert!(first["batch"] == 2 && floats(&second["vertices"]).len() == 360 && first != second);
    let points = mesh(&server, "base", "points", "0");
    assert_eq!(floats(&points["vertices"]), [2.0, 0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 2.0]);
    assert_eq!(bytes(&points["colors"]), [255, 0, 0, 0, 255, 0, 0, 0, 255]);
}

#[test]
fn a_mesh_that_does_not_fit_together_says_why() {
    let filled = |tag: &str, shape: [i64; 3], number: f32| {
        let (dtype, tensor_shape) = (data_type::FLOAT, Some(TensorShapeProto::new(shape)));
        summary(
            tag,
            "mesh",
            Payload::Tensor(TensorProto {
                dtype,
                tensor_shape,
                float_val: vec![number],
                ..<_>::default()
            }),
        )
    };
    let cases = [
        ("m_FACE", [1, 1, 3], "a face names vertex 4, and there are 4"),
        ("m_COLOR", [1, 3, 3], "it has 3 colours for 4 vertices"),
        ("m_FACE", [2, 1, 3], "faces or colours for 2"),
        ("m_COLOR", [1, 1 << 40, 3], "over the limit"),
    ];
    let (temp, mut log) = (tempdir().unwrap(), Log::new(0.0));
    for ((tag, shape, _), step) in cases.iter().zip(0..) {
        log = log.value(1.0, step, filled("m_VERTEX", [1, 4, 3], 0.0)).value(
            1.0,
            step,
            filled(tag, *shape, 4.0),
        );
    }
    log.append_to(temp.path().join(FILE));
    let server = Server::start(temp.path()).loaded();
    let all = values(&server, "mesh", ".", "m_VERTEX");
    for (step, (.., cause)) in cases.iter().enumerate() {
        let message = String::from_utf8(fetch(&server, &all[step], "0").1).unwrap();
        assert!(message.contains(cause), "{message}");
    }
}
