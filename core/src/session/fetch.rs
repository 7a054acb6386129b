//! The types that can be fetched and fed.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;

use super::Request;
use crate::graph::Output;
use crate::summary::Summary;
use crate::{Array, Graph, Operation, Result, SparseArray, SparseTensor, Tensor, Variable};

type Results = std::vec::IntoIter<Array>;

/// What [`Session::run`](crate::Session::run) computes. The result has the same structure.
///
/// | Fetch | Result |
/// | --- | --- |
/// | [`Tensor`], [`Variable`] | [`Array`] |
/// | [`Operation`] | `()` |
/// | [`SparseTensor`] | [`SparseArray`] |
/// | [`Summary`] | `Vec<u8>` |
/// | a name: `"add:0"` or `"train"` | `Option<Array>`, which is `None` for an operation |
/// | a tuple, array, slice, `Vec`, map or `Option` of fetches | the same container, with the results |
///
/// This trait is sealed.
pub trait Fetch {
    /// The type of the result.
    type Output;

    #[doc(hidden)]
    fn ask(&self, graph: &Graph, request: &mut Request) -> Result<()>;

    /// Takes one result for each tensor that this fetch requested.
    #[doc(hidden)]
    fn take(&self, results: &mut Results) -> Self::Output;
}

/// A tensor to feed: a [`Tensor`], a [`Variable`], or a name such as `"x:0"`.
///
/// This trait is sealed.
pub trait Feed {
    #[doc(hidden)]
    fn find(&self, graph: &Graph) -> Result<Output>;
}

fn next(results: &mut Results) -> Array {
    results.next().expect("each fetched tensor has a result")
}

/// `[generics] Type => Output: |fetch, graph, request| ask, |results| take;`
macro_rules! fetches {
    ($([$($generics:tt)*] $type:ty => $output:ty: |$fetch:ident, $graph:ident, $request:ident| $ask:expr, |$results:pat_param| $take:expr;)*) => {$(
        impl<$($generics)*> Fetch for $type {
            type Output = $output;

            fn ask(&self, $graph: &Graph, $request: &mut Request) -> Result<()> {
                let $fetch = self;
                $ask
            }

            #[allow(unused_variables, clippy::unused_unit)]
            fn take(&self, $results: &mut Results) -> $output {
                let $fetch = self;
                $take
            }
        }
    )*};
}

fetches! {
    [] Tensor => Array:
        |tensor, graph, request| tensor.id_in(graph).map(|id| request.fetches.push(id)),
        |results| next(results);
    [] Variable => Array:
        |variable, graph, request| Tensor::ask(variable, graph, request),
        |results| next(results);
    [] Operation => ():
        |operation, graph, request| operation.id_in(graph).map(|id| request.targets.push(id)),
        |_| ();
    [] Summary => Vec<u8>:
        |summary, graph, request| summary.tensor().ask(graph, request),
        |results| next(results).values::<Vec<u8>>().concat();
    [] SparseTensor => SparseArray:
        |sparse, graph, request| [&sparse.indices, &sparse.values, &sparse.dense_shape].ask(graph, request),
        |results| SparseArray { indices: next(results), values: next(results), dense_shape: next(results) };
    [] str => Option<Array>:
        |name, graph, request| match name.contains(':') {
            true => graph.tensor(name)?.ask(graph, request),
            false => graph.operation(name)?.ask(graph, request),
        },
        |results| name.contains(':').then(|| next(results));
    [] String => Option<Array>:
        |name, graph, request| name.as_str().ask(graph, request),
        |results| Fetch::take(name.as_str(), results);
    [F: Fetch + ?Sized] &F => F::Output:
        |fetch, graph, request| F::ask(fetch, graph, request),
        |results| F::take(fetch, results);
    [F: Fetch] Option<F> => Option<F::Output>:
        |fetch, graph, request| fetch.as_slice().ask(graph, request),
        |results| fetch.as_ref().map(|fetch| F::take(fetch, results));
    [F: Fetch] [F] => Vec<F::Output>:
        |list, graph, request| list.iter().try_for_each(|fetch| fetch.ask(graph, request)),
        |results| list.iter().map(|fetch| fetch.take(results)).collect();
    [F: Fetch] Vec<F> => Vec<F::Output>:
        |list, graph, request| list[..].ask(graph, request),
        |results| Fetch::take(&list[..], results);
    [F: Fetch, const N: usize] [F; N] => [F::Output; N]:
        |list, graph, request| list[..].ask(graph, request),
        |results| list.each_ref().map(|fetch| fetch.take(results));
    [K: Clone + Ord, F: Fetch] BTreeMap<K, F> => BTreeMap<K, F::Output>:
        |map, graph, request| map.values().try_for_each(|fetch| fetch.ask(graph, request)),
        |results| map.iter().map(|(key, fetch)| (key.clone(), fetch.take(results))).collect();
    [K: Clone + Eq + Hash, F: Fetch] HashMap<K, F> => HashMap<K, F::Output>:
        |map, graph, request| map.values().try_for_each(|fetch| fetch.ask(graph, request)),
        |results| map.iter().map(|(key, fetch)| (key.clone(), fetch.take(results))).collect();
}

macro_rules! tuples {
    ($($($item:ident.$index:tt)+;)*) => {
        fetches! {$(
            [$($item: Fetch),+] ($($item,)+) => ($($item::Output,)+):
                |tuple, graph, request| Ok(())$(.and_then(|()| tuple.$index.ask(graph, request)))+,
                |results| ($(tuple.$index.take(results),)+);
        )*}
    };
}

tuples! {
    A.0;
    A.0 B.1;
    A.0 B.1 C.2;
    A.0 B.1 C.2 D.3;
    A.0 B.1 C.2 D.3 E.4;
    A.0 B.1 C.2 D.3 E.4 F.5;
    A.0 B.1 C.2 D.3 E.4 F.5 G.6;
    A.0 B.1 C.2 D.3 E.4 F.5 G.6 H.7;
}

impl Feed for Tensor {
    fn find(&self, graph: &Graph) -> Result<Output> {
        self.id_in(graph)
    }
}

impl Feed for Variable {
    fn find(&self, graph: &Graph) -> Result<Output> {
        self.id_in(graph)
    }
}

impl Feed for str {
    fn find(&self, graph: &Graph) -> Result<Output> {
        graph.lock().find_tensor(self)
    }
}

impl Feed for String {
    fn find(&self, graph: &Graph) -> Result<Output> {
        graph.lock().find_tensor(self)
    }
}

impl<F: Feed + ?Sized> Feed for &F {
    fn find(&self, graph: &Graph) -> Result<Output> {
        F::find(self, graph)
    }
}
