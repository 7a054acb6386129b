//! Together, these programs call every builder. The loss is computed from their float32 results.

use scopeboard_core::Padding::{Same, Valid};
use scopeboard_core::*;

pub type Program = fn(&mut Inputs) -> Vec<Tensor>;

pub const PROGRAMS: &[(&str, Program)] = &[
    ("arithmetic", arithmetic),
    ("logic", logic),
    ("reductions", reductions),
    ("layout", layout),
    ("lookups", lookups),
    ("embedding", embedding),
    ("convolutions", convolutions),
    ("losses", losses),
    ("branches", branches),
    ("loops", loops),
    ("state", state),
    ("activations", activations),
    ("transformer", transformer),
];

#[derive(Default)]
pub struct Inputs {
    pub fed: Vec<(Tensor, Array)>,
}

impl Inputs {
    /// A float32 placeholder whose first size is unknown.
    fn batch(&mut self, shape: &[usize]) -> Tensor {
        let values = (0..shape.iter().product()).map(|i: usize| (1.7 * i as f32 + 0.3).sin());
        let value = Array::new(shape, values.collect()).expect("there is a value for each place");
        let tensor = placeholder(DType::F32, [&[ANY], &shape[1..]].concat());
        self.fed.push((tensor.clone(), value));
        tensor
    }
}

fn weights(shape: &[usize]) -> Variable {
    variable(random_uniform(shape, -0.5, 0.5, None)).named("weights")
}

fn arithmetic(inputs: &mut Inputs) -> Vec<Tensor> {
    let (x, w) = (inputs.batch(&[2, 3]), weights(&[3]));
    let positive = (&x * &w).abs() + 0.5;
    vec![
        -&x + &w - &w / &positive + &w % 0.3 + w.floor_div(0.2) * w.sign(),
        positive.sqrt() - positive.rsqrt() + positive.reciprocal() * positive.log(),
        positive.log1p() * w.exp() - w.sigmoid() + w.relu(),
        positive.pow(&w) - x.maximum(&w) + x.minimum(&w).squared_difference(&w),
        (w.cast(DType::F64) * 2).cast(DType::F32) * w.stop_gradient(),
        constant([7, -7]) / 2,
    ]
}

fn logic(inputs: &mut Inputs) -> Vec<Tensor> {
    let (x, w) = (inputs.batch(&[2, 3]), weights(&[2, 3]));
    let either = (x.less(&w) & !x.greater_equal(0.5)) | (x.equal(&w) & x.not_equal(0));
    vec![
        either.select(&w, 0.1),
        x.at(s![.., 0]).less_equal(0).select_rows(&w, &x),
        x.greater(0),
        constant(["a", "größe"]) + "!",
        identity_n([&x * &w, w.argmax(1)]).remove(0),
    ]
}

fn reductions(inputs: &mut Inputs) -> Vec<Tensor> {
    let x = inputs.batch(&[2, 3, 4]) + weights(&[3, 4]);
    vec![
        x.sum_along([0, -1]) * x.mean() + x.mean_keep_dims(1).sum() * 0.1,
        x.max_along(0) - x.min_keep_dims([1, 2]) + x.prod_keep_dims(0),
        x.matmul_transposed(weights(&[1, 2, 4]), [false, true]),
        x.reshape([-1, 4]).matmul(weights(&[4, 2])),
    ]
}

fn layout(inputs: &mut Inputs) -> Vec<Tensor> {
    let x = inputs.batch(&[2, 3, 4]) * weights(&[3, 4]);
    let halves = x.split(2, -1);
    let mut results = vec![
        x.expand_dims(1).squeeze([1]).permute([2, 0, 1]).transpose(),
        concat([&halves[1], &x], 2).slice([0, 1, 1], [-1, 2, 3]).pad([[0, 1], [1, 0], [2, 2]]),
        stack(x.unstack(3, 1), -1).tile([1, 2, 1]),
        x.at(s![-1, Index::NewAxis, Index::Ellipsis, Index::Slice(None, None, -2)]),
        halves[0].broadcast_to([2, 2, 3, 2]) + x.zeros_like().sum() + x.ones_like().mean(),
        fill([2], x.mean()) + zeros([2]) + ones([2000]).mean() + range(0.0, 1.0, 0.5),
        constant([2, 0, 1]).invert_permutation() + x.dynamic_shape() + x.size() + x.rank(),
    ];
    results.extend(shape_n(&halves));
    results
}

fn lookups(inputs: &mut Inputs) -> Vec<Tensor> {
    let x = inputs.batch(&[4, 3]) * weights(&[4, 3]);
    let sparse = SparseTensor::new([[0, 1], [2, 0], [2, 3]], weights(&[3]), [3, 4]);
    let (distinct, places) = constant([5, 3, 5]).unique();
    vec![
        x.gather([2, 2, 0], 1) * places.one_hot(3).mean_along(0),
        x.segment_sum([1, 0, -1, 1], 2),
        dynamic_stitch([([3, 0, 5, 6], &x), ([1, 2, 4, 7], &x.square())]),
        sparse.matmul(&x) + sparse.to_dense(0.5).mean(),
        distinct,
    ]
}

fn embedding(inputs: &mut Inputs) -> Vec<Tensor> {
    let table = weights(&[6, 3]);
    vec![
        table.gather([[1, 1], [4, 0]], 0).mean_along(1) * inputs.batch(&[2, 3]),
        table.gather([4], 0),
    ]
}

fn convolutions(inputs: &mut Inputs) -> Vec<Tensor> {
    let images = inputs.batch(&[2, 7, 6, 2]);
    let filter = variable(truncated_normal([3, 2, 2, 4], 0, 0.3, None));
    let x = device("/cpu:0", || images.conv2d(&filter, [2, 1], Same).bias_add(weights(&[4])));
    vec![
        x.max_pool(2, 2, Valid),
        x.avg_pool([3, 2], 1, Same),
        x.conv2d_transpose(&filter, images.dynamic_shape(), [2, 1], Same),
    ]
}

fn losses(inputs: &mut Inputs) -> Vec<Tensor> {
    let x = inputs.batch(&[3, 4]).dropout(0.25, None);
    let logits = name_scope("layer", || x.matmul(variable(random_normal([4, 5], 0, 0.5, 7))));
    vec![
        logits.softmax() * logits.log_softmax(),
        logits.softmax_cross_entropy(weights(&[3, 5]).softmax()) * 0.3,
        logits.sparse_softmax_cross_entropy([4, 0, 2]) * 0.3,
        logits.sigmoid_cross_entropy(0.2),
    ]
}

fn branches(inputs: &mut Inputs) -> Vec<Tensor> {
    let (x, w) = (inputs.batch(&[2, 3]), weights(&[3]));
    let inner = || cond(x.sum().less(0), || &x * &w, || &x + w.exp());
    let taken = cond(placeholder_with_default(true, ()), inner, || x.square());
    let [a, b] = cond_many(false, || [&w * 2, &w * 3], || [w.square(), zeros([3])]);
    vec![taken, a, b]
}

fn loops(inputs: &mut Inputs) -> Vec<Tensor> {
    let (x, count) = (inputs.batch(&[2, 3]), variable(0).named("count"));
    let [_, power] = while_loop(
        [Operand::from(0), (&x).into()],
        |[i, _]| i.less(3),
        |[i, power]| {
            let [j] = while_loop([&i], |[j]| j.less(2), |[j]| [j + 1]);
            let next = control_dependencies([count.assign_add(j)], || i + 1);
            [next, cond(power.sum().greater(0), || &power * &x, || -&power)]
        },
    );
    let [grown] = while_loop_with_invariants(
        [ones([1])],
        [[ANY].into()],
        |[list]| list.size().less(5),
        |[list]| [concat([&list, &(&list * 0.5)], 0)],
    );
    vec![power * weights(&[3]), grown]
}

fn state(inputs: &mut Inputs) -> Vec<Tensor> {
    let (table, total) = (variable([[1, 2], [3, 4]]), variable(10_i64));
    let (label, list) = (variable("a"), unshaped_variable([true]));
    let added = table.scatter_add([1, 1], [[1, 1], [2, 2]]);
    let taken = control_dependencies([added], || table.scatter_sub([0], [[5, 6]]));
    vec![
        inputs.batch(&[2, 3]) * weights(&[3]),
        control_dependencies([taken], || table.read_value()),
        total.assign_sub(3),
        label.assign("b"),
        list.assign_any_shape([false, true]),
        total.is_initialized(),
    ]
}

fn activations(inputs: &mut Inputs) -> Vec<Tensor> {
    let x = inputs.batch(&[2, 5, 3]) * weights(&[5, 3]) * 4;
    let (largest, places) = x.top_k(2);
    vec![
        x.sin() * x.cos() + x.softplus() - x.gelu() + x.floor() * x.leaky_relu(0.1),
        x.clip(-0.5, 0.7).cumsum(1).conv1d(weights(&[2, 3, 2]), 2, Same),
        x.sparse_softmax_cross_entropy(x.argmin(-1)),
        x.dropout(placeholder_with_default(0.25, ()), None),
        largest,
        places,
        multinomial(x.reshape([-1, 3]), 3, None),
        schedule::warmup(schedule::cosine(0.1, &constant(3), 10, 0.01), &constant(3), 5),
    ]
}

fn transformer(inputs: &mut Inputs) -> Vec<Tensor> {
    let x = inputs.batch(&[2, 3, 4]) + layers::embedding("positions", &range(0, 3, 1), 3, 4);
    let normed = layers::layer_norm("norm", &x);
    let mixed = x + layers::attention("attention", &normed, &normed, 2, true);
    vec![layers::batch_norm("batch", &layers::dense("dense", &mixed, 3).tanh(), true)]
}
