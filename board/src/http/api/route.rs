//! Registers a handler together with the types of its request and its answer.

use std::marker::PhantomData;

use axum::extract::{Query, State};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get, post};
use axum::{Json, Router};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[cfg(test)]
use super::typescript::Declarations;
use crate::http::{App, HttpError};

/// A handler runs on a thread of its own, so it may take long or wait for a file.
pub(in crate::http) type Handler<Q, A> = fn(&App, Q) -> Reply<A>;
pub(in crate::http) type Reply<A> = Result<Answer<A>, HttpError>;

/// An encoded `A`. It holds no `A`, so a handler can answer with a value that borrows from a run.
pub(in crate::http) struct Answer<A>(Response, PhantomData<fn(A)>);

impl<A> Answer<A> {
    pub fn json(value: A) -> Self
    where
        A: Serialize,
    {
        Self::encoded(Json(value))
    }

    /// For an answer that is not JSON, or that needs headers.
    pub fn encoded(response: impl IntoResponse) -> Self {
        Self(response.into_response(), PhantomData)
    }
}

/// The request of a route that takes no parameters.
#[derive(Deserialize, TS)]
pub(super) struct NoParameters {}

/// A file, such as an image or a CSV table.
#[derive(TS)]
#[ts(type = "Blob")]
pub(in crate::http) struct Download;

#[derive(Default)]
pub(super) struct Api {
    pub router: Router<App>,
    #[cfg(test)]
    pub declarations: Declarations,
}

impl Api {
    /// The request is the query string.
    pub fn get<Q, A>(self, name: &'static str, handler: Handler<Q, A>) -> Self
    where
        Q: DeserializeOwned + Send + TS + 'static,
        A: TS + 'static,
    {
        self.route::<Q, A>("GET", name, from_query(handler))
    }

    /// The request is a JSON body.
    pub fn post<Q, A>(self, name: &'static str, handler: Handler<Q, A>) -> Self
    where
        Q: DeserializeOwned + Send + TS + 'static,
        A: TS + 'static,
    {
        let route = post(move |State(app), Json(request)| run(app, handler, request));
        self.route::<Q, A>("POST", name, route)
    }

    #[cfg_attr(not(test), allow(unused_variables, clippy::extra_unused_type_parameters))]
    pub fn route<Q: TS + 'static, A: TS + 'static>(
        mut self,
        method: &'static str,
        name: &'static str,
        route: MethodRouter<App>,
    ) -> Self {
        #[cfg(test)]
        self.declarations.add_route::<Q, A>(method, name);
        self.router = self.router.route(&format!("/api/{name}"), route);
        self
    }
}

pub(in crate::http) fn from_query<Q, A>(handler: Handler<Q, A>) -> MethodRouter<App>
where
    Q: DeserializeOwned + Send + 'static,
    A: 'static,
{
    get(move |State(app), Query(request)| run(app, handler, request))
}

pub(super) async fn run<Q: Send + 'static, A: 'static>(
    app: App,
    handler: Handler<Q, A>,
    request: Q,
) -> Result<Response, HttpError> {
    app.query(move |app| Ok(handler(app, request)?.0)).await
}
