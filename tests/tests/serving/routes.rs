//! Compares TensorBoard's routes with the real TensorBoard, on the same logs. `docs/tensorboard.md`
//! lists the intended differences.

use scopeboard_tests::{Server, board, eventually, fixture, tensorboard};
use serde_json::{Value, json};

const CASES: [&str; 6] =
    ["tf1-mnist-cnn", "tf2-summary", "torch-writer", "keras3-fit", "lightning", "hf-trainer"];
const ALL: &str = "--samples_per_plugin=scalars=9999,images=999,audio=999,text=999,histograms=999";

struct Pair {
    ours: Server,
    theirs: Server,
}

#[test]
fn scripts_get_the_same_answers() {
    let spec = CASES.map(|case| format!("{case}:{}", fixture(case).display())).join(",");
    let spec =
        format!("--logdir_spec={spec},odd:{}", fixture("nonfinite").join("values").display());
    let flags =
        [&*spec, ALL, "--port=0", "--host=127.0.0.1", "--path_prefix=/p", "--reload_interval=0"];
    let theirs = Server::spawn(tensorboard().args(flags).arg("--reload_task=blocking"));
    let pair = Pair { ours: Server::spawn(board().args(flags)).loaded(), theirs };
    eventually("TensorBoard loads", || pair.theirs.json("data/runs", &[]).is_array());
    pair.core();
    pair.scalars();
    pair.histograms();
    pair.samples("images", "individualImage");
    pair.samples("audio", "individualAudio");
    pair.text();
}

impl Pair {
    fn both(&self, route: &str, query: &[(&str, &str)]) -> [Value; 2] {
        [&self.ours, &self.theirs].map(|server| server.json(&format!("data/{route}"), query))
    }

    #[track_caller]
    fn same(&self, route: &str, query: &[(&str, &str)]) {
        let [ours, theirs] = self.both(route, query);
        assert!(!theirs.is_null() && ours == theirs, "{route} {query:?}:\n{ours}\n{theirs}");
    }

    /// Every run and tag of a plugin, after checking that both servers list the same ones.
    fn series(&self, plugin: &str) -> Vec<(String, String)> {
        let [ours, mut theirs] = self.both(&format!("plugin/{plugin}/tags"), &[]);
        let mut all = Vec::new();
        for (run, tags) in theirs.as_object_mut().unwrap() {
            for (tag, listing) in tags.as_object_mut().unwrap() {
                // TensorBoard's Python loader invents these for legacy values, and its fast loader
                // does not.
                if listing["displayName"] == **tag && ours[run][tag]["displayName"] == "" {
                    listing["displayName"] = "".into();
                }
                all.push((run.clone(), tag.clone()));
            }
        }
        assert!(!all.is_empty() && ours == theirs, "{plugin}:\n{ours}\n{theirs}");
        all
    }

    fn core(&self) {
        for route in ["runs", "logdir", "window_properties", "experiments", "experiment_runs"] {
            self.same(route, &[]);
        }
        let keys = |object: &Value| Vec::from_iter(object.as_object().unwrap().keys().cloned());
        let [ours, theirs] = self.both("environment", &[]);
        assert_eq!(
            (keys(&ours), &ours["data_location"]),
            (keys(&theirs), &theirs["data_location"])
        );
        let [ours, theirs] = self.both("plugins_listing", &[]);
        assert_eq!(keys(&ours), keys(&theirs));
        for plugin in keys(&ours).iter().filter(|plugin| *plugin != "projector") {
            assert_eq!(ours[plugin]["enabled"], theirs[plugin]["enabled"], "{plugin}");
        }
        for route in [
            "nothing",
            "plugin/scalars/scalars?run=x",
            "plugin/scalars/scalars?run=x&tag=y",
            "plugin/scalars/scalars_multirun",
        ] {
            let status = |server: &Server| server.get(&format!("data/{route}"), &[]).0;
            assert_eq!(status(&self.ours), status(&self.theirs), "{route}");
        }
        let (status, line) = self.ours.get("data/plugin/timeseries/tags", &[]);
        assert!(status == 404 && line.contains("TensorBoard's own page"));
    }

    fn scalars(&self) {
        for (run, tag) in self.series("scalars") {
            self.same("plugin/scalars/scalars", &[("run", &run), ("tag", &tag)]);
            let query = [("run", &*run), ("tag", &tag), ("format", "csv")];
            let csv = |server: &Server| server.get("data/plugin/scalars/scalars", &query);
            assert_eq!(csv(&self.ours), csv(&self.theirs), "{run} {tag}");
        }
        let multipart = |fields: &[(&str, &str)]| {
            let part = |(name, value): &(&str, &str)| {
                format!("--b\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n{value}\r\n")
            };
            let body = fields.iter().map(part).collect::<String>() + "--b--\r\n";
            ("multipart/form-data; boundary=b", body)
        };
        let encoded = |body: &str| ("application/x-www-form-urlencoded", body.to_owned());
        let (test, train) = (("runs", "tf1-mnist-cnn/test"), ("runs", "tf1-mnist-cnn/train"));
        for (content_type, form) in [
            encoded("tag=accuracy&runs=tf1-mnist-cnn%2Ftest&runs=tf1-mnist-cnn/train&runs=x"),
            encoded("runs=x"),
            multipart(&[test, ("tag", "accuracy"), train, ("runs", "é &%")]),
            multipart(&[test]),
            multipart(&[test, ("tag", "accuracy"), ("tag", "loss")]),
            ("multipart/form-data", "no boundary".into()),
            ("multipart/form-data; boundary=b", "--b\r\nContent-Dis".into()),
        ] {
            let [ours, theirs] = [&self.ours, &self.theirs].map(|server| {
                let route = "data/plugin/scalars/scalars_multirun";
                let (status, body) = server.post(route, content_type, &form);
                (status, serde_json::from_str::<Value>(&body).ok())
            });
            assert_eq!(ours, theirs, "{form}");
        }
    }

    /// TensorBoard rounds legacy histograms to 32 bits.
    fn histograms(&self) {
        fn narrowed(value: &Value) -> Value {
            match value {
                Value::Array(items) => items.iter().map(narrowed).collect(),
                number => json!(number.as_f64().map(|wide| wide as f32)),
            }
        }
        for (run, tag) in self.series("histograms") {
            let both = self.both("plugin/histograms/histograms", &[("run", &run), ("tag", &tag)]);
            assert!(both[1].is_array() && narrowed(&both[0]) == narrowed(&both[1]), "{run} {tag}");
        }
    }

    fn samples(&self, plugin: &str, individual: &str) {
        for (run, tag) in self.series(plugin) {
            for sample in ["0", "1", "7"] {
                let [ours, theirs] = [&self.ours, &self.theirs].map(|server| {
                    let query = [("run", &*run), ("tag", &tag), ("sample", sample)];
                    let mut entries =
                        server.json(&format!("data/plugin/{plugin}/{plugin}"), &query);
                    let fetch = |entry: &mut Value| {
                        let query = entry["query"].take();
                        let route = format!(
                            "data/plugin/{plugin}/{individual}?{}",
                            query.as_str().unwrap()
                        );
                        (entry.take(), server.get_bytes(&route, &[]))
                    };
                    // For a clip that no step has, TensorBoard fails and `board` returns an empty
                    // list.
                    entries.as_array_mut().into_iter().flatten().map(fetch).collect::<Vec<_>>()
                });
                assert!(
                    ours == theirs && (sample != "0" || !ours.is_empty()),
                    "{run} {tag} {sample}"
                );
            }
        }
    }

    /// The two servers put different white space in their HTML.
    fn text(&self) {
        let [ours, theirs] = self.both("plugin/text/tags", &[]);
        assert_eq!(ours, theirs);
        for (run, tags) in theirs.as_object().unwrap() {
            for tag in tags.as_array().unwrap().iter().filter_map(Value::as_str) {
                for markdown in ["true", "false"] {
                    let query = [("run", &**run), ("tag", tag), ("markdown", markdown)];
                    let [ours, theirs] = self
                        .both("plugin/text/text", &query)
                        .map(|entries| entries.to_string().replace("\\n", "").replace(' ', ""));
                    assert_eq!(ours, theirs, "{run} {tag} {markdown}");
                }
            }
        }
        self.same("plugin/text/text", &[("run", "x"), ("tag", "y")]);
    }
}
