use std::fs;

use scopeboard_tests::{Server, eventually};
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::{expected, fetch, floats, list, number, refusal, serve, values};

fn project(server: &Server, embedding: &Value, reference: &Value, tsne: Value) -> Value {
    let request = json!({"embedding": embedding, "reference": reference, "tsne": tsne});
    let mut answers =
        std::iter::repeat_with(|| server.api("embeddings/projection", request.clone()));
    answers.find(|answer| answer["progress"].is_null()).unwrap()
}

fn labels(server: &Server, embedding: &Value) -> Value {
    server.api("embeddings/labels", json!({"embedding": embedding, "known": ""}))
}

fn assert_neighbors(
    server: &Server,
    embedding: &Value,
    point: usize,
    distance: &str,
    expected: &Value,
) {
    let request = json!({"embedding": embedding, "point": point, "distance": distance});
    let found = server.api("embeddings/neighbors", request);
    for (found, expected) in list(&found)[..list(expected).len()].iter().zip(list(expected)) {
        assert_eq!(found[0], expected[0]);
        assert!((number(&found[1]) - number(&expected[1])).abs() < 1e-9, "{found} {expected}");
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[test]
fn pca_and_neighbours_are_those_of_scikit_learn() {
    let (server, expected) = (serve("pytorch"), expected("pytorch"));
    let last = &values(&server, "embeddings", "narrow", "features")[2];
    let projection = project(&server, last, last, Value::Null);
    assert!((number(&projection["explained"]) - number(&expected["explained"])).abs() < 1e-5);
    let theirs = Vec::from_iter(list(&expected["pca"]).iter().flat_map(list).map(number));
    let (ours, scale) = (floats(&projection["points"]), (dot(&theirs, &theirs) / 120.0).sqrt());
    assert_eq!(ours.len(), 240);
    for (at, (own, other)) in ours.iter().zip(&theirs).enumerate() {
        let sign = (ours[at % 2] * theirs[at % 2]).signum();
        assert!((own - sign * other / scale).abs() < 1e-4, "{at}");
    }
    for distance in ["cosine", "euclidean"] {
        assert_neighbors(&server, last, 7, distance, &expected[distance]);
    }
    let labels = labels(&server, last);
    assert_eq!(
        (&labels["columns"][1][1][7], &labels["thumbnail"]),
        (&json!("digit 7"), &json!([8, 8]))
    );
    assert!(fetch(&server, last, "0").1.starts_with(b"\x89PNG"));
}

#[test]
fn tsne_keeps_digits_together_and_steps_aligned() {
    let server = serve("pytorch");
    let steps = values(&server, "embeddings", "narrow", "features");
    let settings = json!({"distance": "cosine", "perplexity": 10});
    let [middle, last] = [1, 2]
        .map(|at| floats(&project(&server, &steps[at], &steps[2], settings.clone())["points"]));
    let digits = labels(&server, &steps[2])["columns"][0][1].clone();
    let apart =
        |a: usize, b: usize| (last[2 * a] - last[2 * b]).hypot(last[2 * a + 1] - last[2 * b + 1]);
    let nearest = |a: usize| {
        (0..120).filter(|&b| b != a).min_by(|&b, &c| apart(a, b).total_cmp(&apart(a, c)))
    };
    assert!(
        (0..120).filter(|&point| digits[point] == digits[nearest(point).unwrap()]).count() > 114
    );
    // Both have a root mean square of 1, so this is their correlation.
    assert!(dot(&middle, &last) / 120.0 > 0.6, "{}", dot(&middle, &last) / 120.0);
}

#[test]
fn tensorflows_checkpoints_and_binary_files_are_read() {
    let (server, expected) = (serve("tensorflow"), expected("tensorflow"));
    for tag in ["embedding", "binary"] {
        let last = values(&server, "embeddings", "words", tag).pop().unwrap();
        assert_neighbors(&server, &last, 0, "euclidean", &expected["nearest"]);
        assert_eq!(labels(&server, &last)["columns"], json!([["label", expected["words"]]]));
    }
}

fn entry(name: &str, vectors: &str, rest: &str) -> String {
    format!("embeddings {{ tensor_name: \"{name}\" tensor_path: \"{vectors}\" {rest} }}\n")
}

#[test]
fn new_steps_and_rewritten_files_are_followed() {
    let temp = tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(temp.path().join(name), text).unwrap();
    write("a.tsv", "1\t2\n3\t5\n");
    write("projector_config.pbtxt", &entry("t:1", "a.tsv", ""));
    let server = Server::start(temp.path()).loaded();
    let steps = || values(&server, "embeddings", ".", "t");
    let first = steps();
    write("b.tsv", "1\t2\n");
    write("projector_config.pbtxt", &(entry("t:1", "a.tsv", "") + &entry("t:2", "b.tsv", "")));
    eventually("the step is listed", || steps().len() == 2);
    assert_eq!(steps()[0], first[0], "an earlier step keeps its key, and so its projections");
    write("b.tsv", "1\t2\n3\t4\n5\t7\n");
    eventually("the file is read again", || labels(&server, &steps()[1])["count"] == 3);
}

#[test]
fn a_bad_file_spoils_only_what_needs_it_and_nothing_outside_is_read() {
    let temp = tempdir().unwrap();
    let (logdir, outside) = (temp.path().join("logs"), temp.path().join("outside.tsv"));
    fs::create_dir_all(logdir.join("broken")).unwrap();
    fs::write(&outside, "1\t2\n").unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink(&outside, logdir.join("link.tsv")).unwrap();
    let config = [
        entry("mislabelled", "good.tsv", "metadata_path: 'good.tsv' metadata_path: 'few.tsv'"),
        entry("up", "../outside.tsv", ""),
        entry("absolute", outside.to_str().unwrap(), ""),
        entry("link", "link.tsv", ""),
        "embeddings { tensor_name: 'keras' }".into(),
    ];
    let files = [
        ("projector_config.pbtxt", &*config.concat()),
        ("good.tsv", "1\t2\n3\t4\n"),
        ("few.tsv", "a\n"),
        ("broken/projector_config.pbtxt", "embeddings {\n ? }"),
    ];
    files.iter().for_each(|(name, text)| fs::write(logdir.join(name), text).unwrap());
    let server = Server::start(&logdir).loaded();
    let only = |run, tag| values(&server, "embeddings", run, tag).remove(0);
    let found = labels(&server, &only(".", "mislabelled"));
    assert_eq!(found["problem"], "few.tsv: it has 1 lines, and needs one for each of 2 points");
    for (run, tag, cause) in [
        (".", "up", "outside the logdir"),
        (".", "absolute", "outside the logdir"),
        (".", "link", "outside the logdir"),
        (".", "keras", "the folder has no TensorFlow checkpoint"),
        ("broken", "projector_config.pbtxt", "line 2 has ?"),
    ] {
        let message = refusal(
            &server,
            "embeddings/labels",
            json!({"embedding": only(run, tag), "known": ""}),
        );
        assert!(message.contains(cause), "{message}");
    }
}
