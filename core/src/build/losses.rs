//! Cross-entropy losses.

use super::{assert_none, composite, concat, control_dependencies, node, stack};
use crate::op::{Nn, Op};
use crate::{Operand, Result, Shape, Tensor, s};

/// # Losses
///
/// These take logits. The classes are along the last axis, which the result lacks.
impl Tensor {
    /// The cross-entropy loss. `labels` has a probability for each logit, and is broadcast as in
    /// TensorFlow. For class ids, use [the sparse form](Self::sparse_softmax_cross_entropy).
    #[track_caller]
    pub fn softmax_cross_entropy(&self, labels: impl Into<Operand>) -> Tensor {
        let labels = labels.into();
        let rank = labels.tensor().map_or(Some(2), |labels| labels.known_shape().rank());
        if self.known_shape().rank() == Some(2) && rank <= Some(2) {
            return node!(Nn::CrossEntropy, self, labels);
        }
        self.by_rows(Nn::CrossEntropy, |matrix| {
            let labels = labels.into_tensor("labels", Some(self.dtype()?));
            Ok(labels.broadcast_to(self.dynamic_shape()).reshape(matrix))
        })
    }

    /// The cross-entropy loss. `labels` has the index of a class for each element of the result.
    #[track_caller]
    pub fn sparse_softmax_cross_entropy(&self, labels: impl Into<Operand>) -> Tensor {
        if self.known_shape().rank() == Some(2) {
            return node!(Nn::SparseCrossEntropy, self, labels);
        }
        self.by_rows(Nn::SparseCrossEntropy, |_| {
            const RULE: &str = "the labels must have the logits' shape without its last axis";
            let labels = labels.into().into_tensor("labels", None);
            labels.shape()?.merge(&self.rows_shape()?, RULE)?;
            let (given, wanted) = (labels.dynamic_shape(), self.dynamic_shape().at(s![..-1]));
            // A rank leads each list, so lists of different lengths differ within the shorter one.
            let [a, b] = [&given, &wanted].map(|sizes| concat([&sizes.dynamic_shape(), sizes], 0));
            let [a, b] = [&a, &b]
                .map(|sizes| sizes.slice([0], a.dynamic_shape().minimum(b.dynamic_shape())));
            let differs = a.not_equal(b);
            let message =
                [format!("{RULE}: shapes").into(), given.into(), "and".into(), wanted.into()];
            Ok(control_dependencies([assert_none(&differs, message)], || labels.reshape([-1])))
        })
    }

    /// The binary cross-entropy loss for each of these logits. `labels` has a probability for each
    /// logit.
    #[track_caller]
    pub fn sigmoid_cross_entropy(&self, labels: impl Into<Operand>) -> Tensor {
        composite(self.graph(), "logistic_loss", || {
            // Unlike relu and abs, select gives the correct gradient at 0.
            let positive = self.greater_equal(0);
            let tail = positive.select(-self, self).exp().log1p();
            Ok(positive.select(self, 0) - self * labels + tail)
        })
    }

    /// Applies an op that takes a matrix of logits. `labels` is given the shape of that matrix.
    #[track_caller]
    fn by_rows(&self, op: Nn, labels: impl FnOnce(&Tensor) -> Result<Tensor>) -> Tensor {
        composite(self.graph(), Op::from(op).name(), || {
            let (sizes, rows) = (self.dynamic_shape(), self.rows_shape()?);
            let matrix = stack([Operand::from(-1), sizes.at(s![-1]).into()], 0);
            let losses = node!(op, self.reshape(&matrix), labels(&matrix)?);
            Ok(losses.reshape(sizes.at(s![..-1])).with_shape(rows))
        })
    }

    fn rows_shape(&self) -> Result<Shape> {
        Ok(match self.shape()?.with_rank_at_least(1, "the logits")? {
            Some([rows @ .., _]) => Shape::new(rows.iter().copied()),
            _ => Shape::UNKNOWN,
        })
    }
}
