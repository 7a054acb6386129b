//! Sends requests to a server.

use serde_json::Value;

pub struct Client {
    /// The server's URL, with a trailing slash.
    pub url: String,
}

impl Client {
    /// The status and body of a POST to `path`, which has no leading slash.
    pub fn post(&self, path: &str, content_type: &str, body: &str) -> (u16, String) {
        let request = ureq::post(format!("{}{path}", self.url)).content_type(content_type);
        let mut response = request.config().http_status_as_error(false).build().send(body).unwrap();
        (response.status().as_u16(), response.body_mut().read_to_string().unwrap())
    }

    /// The response of one of the page's routes, or null unless the status is 200.
    pub fn api(&self, route: &str, request: Value) -> Value {
        as_json(self.post(&format!("api/{route}"), "application/json", &request.to_string()))
    }

    /// The steps of `loss` that the server returns for a run.
    pub fn steps(&self, run: &str) -> Vec<i64> {
        let points = self.json("data/plugin/scalars/scalars", &[("run", run), ("tag", "loss")]);
        points.as_array().into_iter().flatten().map(|point| point[1].as_i64().unwrap()).collect()
    }

    /// The status and body of a GET of `path`, which has no leading slash.
    pub fn get(&self, path: &str, query: &[(&str, &str)]) -> (u16, String) {
        let (status, body) = self.get_bytes(path, query);
        (status, String::from_utf8(body).unwrap())
    }

    pub fn get_bytes(&self, path: &str, query: &[(&str, &str)]) -> (u16, Vec<u8>) {
        let request = ureq::get(format!("{}{path}", self.url)).query_pairs(query.iter().copied());
        let mut response = request.config().http_status_as_error(false).build().call().unwrap();
        let body = response.body_mut().with_config().limit(u64::MAX).read_to_vec().unwrap();
        (response.status().as_u16(), body)
    }

    /// The JSON at `path`, or null unless the status is 200.
    pub fn json(&self, path: &str, query: &[(&str, &str)]) -> Value {
        as_json(self.get(path, query))
    }
}

fn as_json((status, body): (u16, String)) -> Value {
    if status == 200 { serde_json::from_str(&body).unwrap() } else { Value::Null }
}
